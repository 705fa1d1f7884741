#include "daemon/cli/local/check_fleet.hpp"

#include <algorithm>
#include <set>

#include "daemon/intake/admission.hpp"
#include "recipes/base/format.hpp"
#include "recipes/compile/binding.hpp"
#include "recipes/srt/reference.hpp"

namespace sweepd::cli {
namespace {

/// Those that are set, and that only sweepd's own jobs heed.
Strings settingsForOwnJobs(const Pool& pool) {
  const SchedulerSettings& scheduler = pool.scheduler;
  Strings names;
  if (!scheduler.partition.empty()) names.emplace_back("`partition`");
  if (scheduler.gres != "gpu:{gpus}") names.emplace_back("`gres`");
  if (!scheduler.account.empty()) names.emplace_back("`account`");
  if (!scheduler.qos.empty()) names.emplace_back("`qos`");
  if (!scheduler.arguments.empty()) names.emplace_back("`sbatch-args`");
  if (!scheduler.excludedNodes.empty()) names.emplace_back("`exclude`");
  if (pool.container.runtime) names.emplace_back("`container`");
  if (!pool.container.mounts.empty()) names.emplace_back("`mounts`");
  if (!pool.models.empty()) names.emplace_back("`models`");
  names.emplace_back("quarantine");
  return names;
}

/// The Python launcher finds its cluster by the name. Both launchers cancel the jobs that bear it.
void checkRunnerName(const Pool& pool, const Launch& launch, const Catalog& catalog,
                     const std::string& name, Problems& problems) {
  const bool isListed = std::ranges::any_of(
      catalog.runners().labels, [&](const auto& label) { return contains(label.second, name); });
  const bool mustBeListed =
      mentions(launch.run, "infx.launch") && catalog.read("infx/launch/__main__.py");
  if (mustBeListed && catalog.runners().clustersOf(name).empty()) {
    problems.error(
        pool.where, pool.name,
        fmt::format("InferenceX's launcher refuses the runner name `{}`, since no `cluster:` label "
                    "of runners.yaml lists it; use a listed one that no GitHub runner has",
                    name));
  } else if (isListed && !mustBeListed) {
    problems.warn(pool.where, pool.name,
                  fmt::format("runners.yaml lists `{}`, and a live GitHub runner cancels jobs that "
                              "bear its name; use a number that none has",
                              name));
  }
}

void checkLauncherOn(const Config& config, const Pool& pool, const Launch& launch,
                     const Catalog& catalog, Problems& problems) {
  problems.warn(pool.where, pool.name,
                fmt::format("the launch `{}` submits its own jobs, and these cannot reach them: {}",
                            launch.name, join(settingsForOwnJobs(pool), ", ")));
  for (const auto& name : pool.runnerNames) checkRunnerName(pool, launch, catalog, name, problems);
  const bool namesSettings = config.cluster(pool.cluster)->srtSlurm ||
                             pool.env.contains("SRTSLURM_CONFIG") ||
                             launch.env.contains("SRTSLURM_CONFIG");
  if (launch.recipeUse == RecipeUse::Srtctl && !namesSettings) {
    problems.warn(pool.where, pool.name,
                  "srtctl will find no srtslurm.yaml; name the checkout that holds it with the "
                  "cluster's `srt-slurm`");
  }
}

/// Recipes, by what they use or need.
using RecipesByLack = std::map<std::string, std::set<std::string>>;

struct Lacks {
  RecipesByLack features;
  RecipesByLack files;

  void add(const MatrixRow& entry, const srt::LaunchChoice& choice) {
    const std::string recipe = recipeToRun(entry.row).value_or(RecipeReference{}).path;
    for (const auto& feature : choice.missingFeatures) features[feature].insert(recipe);
    if (!choice.recipe) return;
    for (const auto& file : choice.recipe->neededFiles) files[file.description].insert(recipe);
  }
};

void reportLacks(const Config& config, const Catalog& catalog, const Lacks& lacks,
                 Problems& problems) {
  for (const auto& [feature, recipes] : lacks.features) {
    problems.warn({}, "srt-recipe",
                  fmt::format("sweepd cannot compile {}, so {} recipes go to the next launch: {}",
                              feature, recipes.size(), fmt::join(recipes, ", ")));
  }
  const bool hasSubmodule = catalog.tree().files().contains(catalog.root() + "utils/srt-slurm") ||
                            catalog.read("utils/srt-slurm/pyproject.toml");
  if (hasSubmodule || std::ranges::any_of(config.clusters, [](const Cluster& any) {
        return any.srtSlurm.has_value();
      })) {
    return;
  }
  for (const auto& [file, recipes] : lacks.files) {
    problems.warn({}, "srt-recipe",
                  fmt::format("{} recipes need {}, which the revision lacks; a cluster's "
                              "`srt-slurm` names a checkout for srt-slurm's files",
                              recipes.size(), file));
  }
}

/// One of the row's scripts that writes to /workspace, which only a container has.
std::optional<std::string> scriptThatNeedsContainer(const Catalog& catalog, const Row& row) {
  const std::string pattern =
      fmt::format("{}benchmarks/single_node/*{}_{}_{}*.sh", catalog.root(), row.modelPrefix(),
                  row.precision(), hardwareFamily(row.runner()));
  for (const auto& [path, hash] : catalog.tree().files()) {
    if (globMatch(pattern, path) &&
        mentions(catalog.tree().read(path).value_or(""), "/workspace")) {
      return path;
    }
  }
  return std::nullopt;
}

bool isHiddenByContainer(const std::string& model, const Pool& pool) {
  if (!pool.container.runtime || !model.starts_with('/')) return false;
  Strings visible = pool.models;
  for (const auto& [variable, folder] : pool.caches) visible.push_back(folder);
  for (const auto& mount : pool.container.mounts) append(visible, split(mount, ':'));
  return std::ranges::none_of(visible,
                              [&](const std::string& folder) { return model.starts_with(folder); });
}

/// Looks at each pool with each launch that sends it work.
class PoolCheck {
 public:
  PoolCheck(const Config& config, const Catalog& catalog, Problems& problems)
      : config_(config), catalog_(catalog), problems_(problems) {}

  void add(const Pool& pool, const MatrixRow& entry, const srt::LaunchChoice& choice) {
    const Launch& launch = *choice.launch;
    if (launch.submitsJobs) return checkLauncherOn(config_, pool, launch, catalog_, problems_);
    PoolNeeds& needs = needs_[pool.name];
    if (needs.image.empty()) needs.image = entry.row.image();
    needs.needsPython = needs.needsPython || mentions(launch.process, "python");
    needs.needsEtcd =
        needs.needsEtcd || (choice.recipe && mentions(entry.row.framework(), "dynamo"));

    if (const std::string model = entry.row.model(); isHiddenByContainer(model, pool)) {
      problems_.warn(pool.where, pool.name,
                     "its containers cannot see the weights; add " + model + " to `mounts`");
    }
    if (launch.compilesRecipe() && !pool.container.runtime) {
      problems_.warn(
          pool.where, pool.name,
          "recipes will run the node's own engines, and not their images; set `container: pyxis`");
    }
    if (mentions(launch.run, "benchmarks/single_node/")) checkScript(pool, entry);
  }

  std::map<std::string, PoolNeeds> needs() && { return std::move(needs_); }

 private:
  void checkScript(const Pool& pool, const MatrixRow& entry) {
    if (entry.row.requiresPower() && entry.row.gpus() < pool.gpusPerNode) {
      problems_.warn(entry.recipe->where, entry.recipe->key,
                     "it requires power on part of a node, and its script samples every GPU that "
                     "it sees; unless Slurm's cgroups hide the others, the point fails");
    }
    const bool isNew = seen_.emplace(&pool, entry.recipe).second;
    if (pool.container.runtime || !isNew || lackContainer_.contains(&pool)) return;
    if (const auto script = scriptThatNeedsContainer(catalog_, entry.row)) {
      lackContainer_.insert(&pool);
      problems_.error(pool.where, pool.name,
                      fmt::format("InferenceX's scripts, such as {}, need their image and its "
                                  "/workspace; set `container: pyxis` or `apptainer`",
                                  *script));
    }
  }

  const Config& config_;
  const Catalog& catalog_;
  Problems& problems_;
  std::map<std::string, PoolNeeds> needs_;
  std::set<std::pair<const Pool*, const Recipe*>> seen_;
  std::set<const Pool*> lackContainer_;
};

/// Plans and admits each as a submission would, evals included. Gives how many pass.
size_t trySubmitting(const Config& config, const Catalog& catalog, const Strings& keys,
                     Problems& problems) {
  const SweepRequest request{.options = {.rules = catalog.rulesFor(config.rules)}};
  size_t submittable = 0;
  for (const auto& key : keys) {
    Problems refused;
    collectProblems(refused, [&] {
      const Plan plan = planEntries(catalog, {}, {{.keys = {key}}}, request.options);
      for (const auto& warning : admit(config, catalog, plan, request).warnings) {
        problems.add(warning);
      }
      ++submittable;
    });
    for (const auto& problem : refused.all()) {
      problems.warn(problem.where, key, "cannot be submitted whole: " + problem.message);
    }
  }
  return submittable;
}

}  // namespace

FleetFit checkFleet(const Config& config, const Catalog& catalog, const Matrix& rows,
                    Problems& problems) {
  const auto launches = launchesFor(config, catalog, problems);
  const bool canPlan = problems.errors() == 0;
  std::map<std::string, std::set<std::string>> unservedKeys;
  Strings servedKeys;
  Lacks lacks;
  PoolCheck pools(config, catalog, problems);
  for (const auto& entry : rows) {
    const Recipe& recipe = *entry.recipe;
    srt::LaunchChoice choice;
    // Admission reports these below.
    Problems ofRecipe;
    collectProblems(ofRecipe, [&] {
      choice = srt::chooseLaunch(launches, catalog, entry, catalog.rulesFor(config.rules));
    });
    lacks.add(entry, choice);
    bool isServed = false;
    for (const auto& pool : config.pools) {
      if (!pool.serves(recipe.runner)) continue;
      isServed = true;
      if (choice.launch != nullptr) pools.add(pool, entry, choice);
    }
    if (!isServed) unservedKeys[recipe.runner].insert(recipe.key);
    if (isServed && !contains(servedKeys, recipe.key)) servedKeys.push_back(recipe.key);
  }
  reportLacks(config, catalog, lacks, problems);
  for (const auto& [runner, keys] : unservedKeys) {
    problems.warn({}, "",
                  fmt::format("no pool serves the runner `{}`, which {} recipes use; add it to a "
                              "pool's `runners` to run them",
                              runner, keys.size()));
  }

  FleetFit fit{.submittable = canPlan ? trySubmitting(config, catalog, servedKeys, problems) : 0,
               .needs = std::move(pools).needs()};
  if (canPlan && fit.submittable == 0 && !rows.empty()) {
    problems.error("no recipe can be submitted whole; the warnings say why");
  }
  return fit;
}

}  // namespace sweepd::cli
