#include "daemon/dispatch/job_environment.hpp"

#include <algorithm>

#include "recipes/launch/acceptance.hpp"
#include "recipes/launch/environment.hpp"

namespace sweepd {
namespace {

/// The engine's own deadline must come after sweepd's, which knows whether it still advances.
constexpr Duration kEngineDeadlineMargin = 10min;
/// A launcher's script uses the ports that follow its PORT too.
constexpr int64_t kPortsPerLauncher = 16;

enum class Limit { OfJob, OfStartup };

int64_t extensionOf(const Point& point, Limit limit) {
  const auto extendsIt = [&](const PastFailure& failure) {
    const Limit passed = failure.cause == Cause::SlurmAbort ? Limit::OfJob : Limit::OfStartup;
    return failure.extended && passed == limit;
  };
  return std::ranges::any_of(point.status.history, extendsIt) ? 2 : 1;
}

Duration longestStartup(const Launch& launch, const Point& point) {
  Duration longest = readySpecFor(launch.ready, point).limit;
  for (const auto& service : launch.services) {
    longest = std::max(longest, readySpecFor(service.ready, point).limit);
  }
  return longest;
}

std::string runnerNameOf(const Assignment& assignment) {
  if (assignment.runnerName) return *assignment.runnerName;
  const Pool& pool = assignment.pool;
  return pool.runnerNames.empty() ? pool.sku + "_0" : pool.runnerNames.front();
}

/// No agent picks a port where a launcher's jobs run. So each runner name has its own, and a retry
/// gets another.
int64_t launcherPort(const Pool& pool, const std::string& runnerName, const Point& point) {
  const int64_t nameIndex =
      std::ranges::find(pool.runnerNames, runnerName) - pool.runnerNames.begin();
  const int64_t lease = nameIndex + std::ssize(pool.runnerNames) * std::ssize(point.status.history);
  const int64_t portCount = pool.lastPort - pool.firstPort + 1;
  return pool.firstPort + (kPortsPerLauncher * lease) % portCount;
}

}  // namespace

Environment chosenVariables(const Assignment& assignment, const Point& point) {
  const Pool& pool = assignment.pool;
  Environment env = point.spec.plan.flags;
  for (const Environment& layer :
       {pool.caches, pool.env, assignment.launch.env, point.spec.row.additionalSettings(),
        point.spec.plan.settings.environment()}) {
    overlay(env, layer);
  }
  return env;
}

Environment jobEnvironment(const Assignment& assignment, const Point& point) {
  const Pool& pool = assignment.pool;
  const Launch& launch = assignment.launch;
  const Row& row = point.spec.row;
  const PointPlan& plan = point.spec.plan;
  const std::string runnerName = runnerNameOf(assignment);

  Environment env = rowEnvironment(row, plan.extraFields);
  env.insert({{"RUNNER_NAME", runnerName},
              {"RESULT_FILENAME", resultStem(row, runnerName)},
              {"GITHUB_RUN_ID", std::to_string(point.sweep.number())},
              {"GITHUB_RUN_ATTEMPT", std::to_string(point.status.history.size() + 1)},
              {"RECIPE_KEY", point.spec.key},
              {"POOL_SKU", pool.sku}});
  if (const Duration startup = longestStartup(launch, point); startup > Duration::zero()) {
    env["VLLM_ENGINE_READY_TIMEOUT_S"] = std::to_string((startup + kEngineDeadlineMargin) / 1s);
  }
  if (launch.submitsJobs) {
    env["PORT"] = std::to_string(launcherPort(pool, runnerName, point));
    env["SALLOC_TIME_LIMIT"] =
        std::to_string(std::chrono::ceil<std::chrono::minutes>(pool.timeLimit).count());
    env["INFERENCEX_RESULTS_PYTHON"] = "python3";
  }
  if (const auto& checkout = assignment.cluster().srtSlurm;
      checkout && launch.recipeUse == RecipeUse::Srtctl) {
    env["SRTSLURM_CONFIG"] = *checkout + "/srtslurm.yaml";
  }
  overlay(env, chosenVariables(assignment, point));
  applyAcceptance(env, row, launch, plan.acceptanceLength);
  return env;
}

ReadySpec readySpecFor(const std::optional<Readiness>& readiness, const Point& point) {
  if (!readiness) return {};
  ReadySpec spec{.wanted = true,
                 .path = readiness->path,
                 .stall = readiness->stall,
                 .limit = readiness->limit * extensionOf(point, Limit::OfStartup),
                 .logs = readiness->logs,
                 .ports = readiness->ports};
  if (readiness->completion) {
    spec.completionModel = readiness->model.value_or(point.spec.row.model());
  }
  return spec;
}

Duration timeLimitFor(const Point& point, Duration usual) {
  return usual * extensionOf(point, Limit::OfJob);
}

}  // namespace sweepd
