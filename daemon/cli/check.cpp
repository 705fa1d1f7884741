// `sweepd check`: every problem of the configuration, the recipes and the clusters, in one pass.
#include <iostream>

#include "daemon/cli/client.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/plan.hpp"
#include "daemon/intake/planner.hpp"
#include "daemon/loop/engine.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/review/review.hpp"

namespace sweepd::cli {
namespace {

void checkPartition(Backend& backend, const Pool& pool, Problems& problems) {
  const Finished listing = backend.run({"sinfo", "--noheader", "--all", "--format=%P|%D"});
  if (!listing.ok()) {
    return problems.error(pool.where, pool.name, "sinfo fails: " + listing.complaint());
  }
  Strings partitions;
  int64_t nodes = 0;
  for (const auto& line : words(listing.output)) {
    const std::string marked = line.substr(0, line.find('|'));
    partitions.push_back(replaceAll(marked, "*", ""));
    if (pool.partition.empty() ? marked.ends_with('*')
                               : contains(split(pool.partition, ','), partitions.back())) {
      nodes += parseInteger(line.substr(line.find('|') + 1)).value_or(0);
    }
  }
  if (nodes == 0) {
    const std::string missing = pool.partition.empty()
                                    ? "there is no default partition; set `partition`"
                                    : "there is no partition `" + pool.partition + "`" +
                                          suggestion(pool.partition, partitions);
    return problems.error(pool.where, pool.name, missing);
  }
  if (nodes < pool.nodes) {
    problems.warn(pool.where, pool.name,
                  "`nodes` is " + std::to_string(pool.nodes) + ", and the partition has " +
                      std::to_string(nodes) + "; lower it");
  }
  Strings trial{"sbatch", "--test-only", "--wrap=true",
                "--time=" + std::to_string((pool.timeLimitMs + 59'999) / 60'000)};
  for (const auto& [name, value] :
       Environment{{"partition", pool.partition},
                   {"gres", replaceAll(pool.gres, "{gpus}", std::to_string(pool.gpusPerNode))},
                   {"account", pool.account},
                   {"qos", pool.qos}}) {
    if (!value.empty()) trial.push_back("--" + name + "=" + value);
  }
  trial.insert(trial.end(), pool.sbatchArguments.begin(), pool.sbatchArguments.end());
  if (const Finished tried = backend.run(trial); !tried.ok()) {
    problems.error(pool.where, pool.name,
                   "Slurm would not run a job of one whole node: " + tried.complaint());
  }
}

void checkCluster(const Config& config, const Cluster& cluster, Problems& problems) {
  for (const auto& [name, file] : cluster.secrets) {
    collectProblems(problems, [&, path = file] { readSecret(path); });
  }
  const auto backend = World::real().connect(config, cluster);
  Strings commands{"bash", "tar"};
  if (cluster.slurm) commands.insert(commands.end(), {"sbatch", "squeue", "scancel", "sinfo"});
  try {
    const Finished version = backend->run({backend->stageAgent(""), "--version"});
    if (version.output.find(SWEEPD_VERSION) == std::string::npos) {
      problems.error(cluster.where, cluster.name,
                     "the agent is not of version " SWEEPD_VERSION ", or does not run there: " +
                         version.output + version.errors);
    }
  } catch (const std::exception& error) {
    return problems.error(cluster.where, cluster.name, error.what());
  }
  for (const auto& pool : config.pools) {
    if (pool.cluster != cluster.name) continue;
    if (!pool.container.empty()) {
      commands.insert(commands.end(),
                      {pool.container == "pyxis" ? "enroot" : "apptainer", "flock"});
    }
    if (pool.slurm) checkPartition(*backend, pool, problems);
    try {
      backend->stageAgent(pool.arch);
    } catch (const std::exception& error) {
      problems.error(pool.where, pool.name, error.what());
    }
  }
  for (const auto& command : commands) {
    if (!backend->run({"sh", "-c", R"(command -v "$1")", "sh", command}).ok()) {
      problems.error(cluster.where, cluster.name, "`" + command + "` is not on the PATH there");
    }
  }
}

void checkLauncherPool(const Pool& pool, const Launch& launch, const Runners& runners,
                       Problems& problems) {
  Strings unreached;
  const std::vector<std::pair<const char*, bool>> settings{
      {"partition", !pool.partition.empty()},
      {"gres", pool.gres != "gpu:{gpus}"},
      {"account", !pool.account.empty()},
      {"qos", !pool.qos.empty()},
      {"sbatch-args", !pool.sbatchArguments.empty()},
      {"exclude", !pool.exclude.empty()},
      {"container", !pool.container.empty()},
      {"mounts", !pool.mounts.empty()},
      {"models", !pool.models.empty()}};
  for (const auto& [name, isSet] : settings) {
    if (isSet) unreached.push_back(std::string("`") + name + "`");
  }
  unreached.emplace_back("quarantine");
  problems.warn(
      pool.where, pool.name,
      "the launch `" + launch.name +
          "` submits its own jobs, and these cannot reach them: " + join(unreached, ", "));
  for (const auto& name : pool.runnerNames) {
    if (std::ranges::any_of(runners.labels,
                            [&](const auto& label) { return contains(label.second, name); })) {
      problems.warn(pool.where, pool.name,
                    "runners.yaml lists `" + name +
                        "`, and a live GitHub runner cancels jobs that bear its name; use a number "
                        "that none has");
    }
  }
}

/// A site may serve only some recipes, so what cannot run here is a warning.
void checkFleet(const Config& config, const Catalog& catalog, const Rows& rows,
                Problems& problems) {
  const auto launches = launchesFor(config, catalog, problems);
  std::map<std::string, std::set<std::string>> unserved;
  Plan plan;
  for (const auto& row : rows) {
    const auto launch = std::ranges::find_if(
        launches, [&](const Launch& any) { return any.matches(row.recipe->key, row.fields); });
    bool served = false;
    for (const auto& pool : config.pools) {
      if (!pool.serves(row.recipe->runner)) continue;
      served = true;
      if (launch != launches.end() && launch->submitsJobs) {
        checkLauncherPool(pool, *launch, catalog.runners(), problems);
      }
    }
    served ? plan.throughput.push_back(row)
           : void(unserved[row.recipe->runner].insert(row.recipe->key));
  }
  for (const auto& [runner, keys] : unserved) {
    problems.warn({}, "",
                  "no pool serves the runner `" + runner + "`, which " +
                      std::to_string(keys.size()) +
                      " recipes use; add it to a pool's `runners` to run them");
  }
  if (plan.throughput.empty() || problems.errors() > 0) return;
  Problems refused;
  collectProblems(refused, [&] { admit(config, catalog, plan, {}); });
  for (const auto& problem : refused.all()) {
    problems.warn(problem.where, problem.key, problem.message);
  }
}

}  // namespace

int check(const Arguments& arguments) {
  Problems problems;
  const bool configured =
      !arguments.config.empty() ||
      (arguments.path.empty() && arguments.configFiles.empty() && !configFile(arguments).empty());
  Config config =
      configured ? loadConfig(configFile(arguments), problems) : Config{.repository = "."};
  const bool soundConfig = configured && problems.errors() == 0;
  if (!arguments.path.empty()) config.repository = arguments.path;
  config.extraFields.insert(config.extraFields.end(), arguments.extraFields.begin(),
                            arguments.extraFields.end());
  size_t recipes = 0;
  collectProblems(problems, [&] {
    if (configured && !fs::is_directory(config.repository)) return;
    const Repository repository = repositoryOf(config);
    // People check before they commit, so the files count as they lie, where there are any.
    const bool asCommitted = !arguments.ref.empty() ||
                             (repository.isGit() && !fs::exists(config.repository / "configs") &&
                              !fs::exists(config.repository / "inferencex-e2e"));
    const auto catalog =
        arguments.configFiles.empty()
            ? Catalog::load(repository.open(asCommitted ? repository.resolve(arguments.ref) : ""),
                            config.extraFields, problems, config.nodeSizes())
            : catalogOfFiles(arguments.configFiles, "", config.extraFields, problems);
    recipes = catalog->recipes().size();
    const Rows rows =
        reviewCatalog(*catalog, config.rules.value_or(catalog->defaultRules()), problems);
    checkKeyPrefixes(*catalog, arguments.modelPrefixes, problems);
    configured ? checkFleet(config, *catalog, rows, problems)
               : void(launchesFor(config, *catalog, problems));
  });
  for (const auto& cluster :
       soundConfig && !arguments.offline ? config.clusters : std::vector<Cluster>{}) {
    checkCluster(config, cluster, problems);
  }
  for (const auto& problem : problems.all()) printLine(problem.text());
  printLine(std::to_string(recipes) + " recipes: " + std::to_string(problems.errors()) +
            " errors, " + std::to_string(problems.all().size() - problems.errors()) + " warnings");
  return problems.errors() > 0 ? kBadInput : 0;
}

}  // namespace sweepd::cli
