#include "daemon/dispatch/check_jobs.hpp"

#include "daemon/dispatch/images.hpp"
#include "daemon/dispatch/job_environment.hpp"
#include "daemon/dispatch/pool_spec.hpp"
#include "daemon/policy/recipe_on_pool.hpp"

namespace sweepd::embedded {
std::string_view checkStorageScript();
}  // namespace sweepd::embedded

namespace sweepd {
namespace {

/// Most of it is for AMD's GPUs to give their memory back.
constexpr Duration kNodeCheckLimit = 20min;
constexpr Duration kLongestSample = 2min;

std::string inWholeSeconds(Duration duration) {
  return std::to_string(std::chrono::ceil<std::chrono::seconds>(duration).count());
}

Strings placesOfWeights(const Pool& pool, const Row& row) {
  Strings places = modelCopiesOn(pool, row);
  if (row.model().starts_with('/')) places.push_back(row.model());
  const std::string inHub = "/models--" + replaceAll(row.model(), "/", "--") + "/blobs";
  for (const auto* variables : {&pool.caches, &pool.env}) {
    if (variables->contains("HF_HUB_CACHE")) {
      places.push_back(variables->at("HF_HUB_CACHE") + inHub);
    }
    if (variables->contains("HF_HOME")) places.push_back(variables->at("HF_HOME") + "/hub" + inHub);
  }
  return places;
}

Duration startupLimitOf(const Launch& launch) {
  for (const auto& service : launch.services) {
    if (service.ready) return service.ready->limit;
  }
  return launch.ready ? launch.ready->limit : Readiness::kLimit;
}

}  // namespace

Submission storageCheckJob(const Assignment& assignment, const Point& point) {
  const Policy& policy = assignment.config.policy;
  const Duration pause = policy.backoff * traitsOf(Cause::SharedStorage).backoffFactor;
  Spec spec{.token = assignment.token,
            .timeLimit = policy.storageWait + pause + 2 * kLongestSample};
  // A start-up needs time for more than its weights.
  spec.env = {{"MODEL", point.spec.row.model()},
              {"PLACES", join(placesOfWeights(assignment.pool, point.spec.row), "\n")},
              {"WITHIN", inWholeSeconds(startupLimitOf(assignment.launch) / 2)},
              {"PAUSE", inWholeSeconds(pause)},
              {"PATIENCE", inWholeSeconds(policy.storageWait)}};
  spec.steps.push_back({.command = std::string(embedded::checkStorageScript())});
  return {.spec = std::move(spec)};
}

Submission nodeCheckJob(const Config& config, const Pool& pool, const std::string& node,
                        const std::string& token) {
  // On a shared node it must not wait for all other users to leave.
  const Layout layout{.nodes = 1, .gpusPerNode = pool.exclusive ? pool.gpusPerNode : 1};
  Spec spec{.token = token};
  addPoolSettings(config, pool, layout, spec);
  addMountChecks(spec);
  spec.container = {};
  spec.checks.gpuHealth = pool.checksGpus;

  JobRequest request = pool.jobRequest(layout.nodes, layout.gpusPerNode);
  request.timeLimit = std::min(kNodeCheckLimit, pool.timeLimit);
  request.excludedNodes.clear();
  request.onlyNode = node;
  return {.spec = std::move(spec), .arguments = pool.backend->submitArguments(request)};
}

}  // namespace sweepd
