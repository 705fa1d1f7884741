#include "daemon/cli/local/check_fleet.hpp"

#include <algorithm>
#include <set>

#include "daemon/intake/admission.hpp"
#include "recipes/base/format.hpp"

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

void checkLauncherOn(const Pool& pool, const Launch& launch, const Runners& runners,
                     Problems& problems) {
  problems.warn(pool.where, pool.name,
                fmt::format("the launch `{}` submits its own jobs, and these cannot reach them: {}",
                            launch.name, join(settingsForOwnJobs(pool), ", ")));
  for (const auto& name : pool.runnerNames) {
    const bool isListed = std::ranges::any_of(
        runners.labels, [&](const auto& label) { return contains(label.second, name); });
    if (!isListed) continue;
    problems.warn(pool.where, pool.name,
                  fmt::format("runners.yaml lists `{}`, and a live GitHub runner cancels jobs that "
                              "bear its name; use a number that none has",
                              name));
  }
}

}  // namespace

void checkFleet(const Config& config, const Catalog& catalog, const Matrix& rows,
                Problems& problems) {
  const auto launches = launchesFor(config, catalog, problems);
  std::map<std::string, std::set<std::string>> unservedKeys;
  Plan served;
  for (const auto& entry : rows) {
    const Recipe& recipe = *entry.recipe;
    const Launch* launch = findLaunch(launches, recipe.key, entry.row);
    bool isServed = false;
    for (const auto& pool : config.pools) {
      if (!pool.serves(recipe.runner)) continue;
      isServed = true;
      if (launch != nullptr && launch->submitsJobs) {
        checkLauncherOn(pool, *launch, catalog.runners(), problems);
      }
    }
    if (isServed) {
      served.throughput.push_back(entry);
    } else {
      unservedKeys[recipe.runner].insert(recipe.key);
    }
  }
  for (const auto& [runner, keys] : unservedKeys) {
    problems.warn({}, "",
                  fmt::format("no pool serves the runner `{}`, which {} recipes use; add it to a "
                              "pool's `runners` to run them",
                              runner, keys.size()));
  }
  if (served.throughput.empty() || problems.errors() > 0) return;

  Problems refused;
  collectProblems(refused, [&] { admit(config, catalog, served, {}); });
  for (const auto& problem : refused.all()) {
    problems.warn(problem.where, problem.key, problem.message);
  }
}

}  // namespace sweepd::cli
