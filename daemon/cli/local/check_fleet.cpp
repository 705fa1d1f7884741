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

}  // namespace

void checkFleet(const Config& config, const Catalog& catalog, const Matrix& rows,
                Problems& problems) {
  const auto launches = launchesFor(config, catalog, problems);
  const SweepRequest request{.options = {.rules = catalog.rulesFor(config.rules)}};
  std::map<std::string, std::set<std::string>> unservedKeys;
  Lacks lacks;
  Plan served;
  for (const auto& entry : rows) {
    const Recipe& recipe = *entry.recipe;
    srt::LaunchChoice choice;
    // Admission reports these below.
    Problems ofRecipe;
    collectProblems(ofRecipe, [&] {
      choice = srt::chooseLaunch(launches, catalog, entry, request.options.rules);
    });
    lacks.add(entry, choice);
    bool isServed = false;
    for (const auto& pool : config.pools) {
      if (!pool.serves(recipe.runner)) continue;
      isServed = true;
      if (choice.launch != nullptr && choice.launch->submitsJobs) {
        checkLauncherOn(config, pool, *choice.launch, catalog, problems);
      }
    }
    if (isServed) {
      served.throughput.push_back(entry);
    } else {
      unservedKeys[recipe.runner].insert(recipe.key);
    }
  }
  reportLacks(config, catalog, lacks, problems);
  for (const auto& [runner, keys] : unservedKeys) {
    problems.warn({}, "",
                  fmt::format("no pool serves the runner `{}`, which {} recipes use; add it to a "
                              "pool's `runners` to run them",
                              runner, keys.size()));
  }
  if (served.throughput.empty() || problems.errors() > 0) return;

  Problems refused;
  collectProblems(refused, [&] { admit(config, catalog, served, request); });
  for (const auto& problem : refused.all()) {
    problems.warn(problem.where, problem.key, problem.message);
  }
}

}  // namespace sweepd::cli
