#include "daemon/cli/local/check_pools.hpp"

#include "cluster/jobs/slurm_options.hpp"

namespace sweepd::cli {
namespace {

bool keepsWeights(const Pool& pool) {
  const auto isSet = [&](const char* name) {
    return pool.caches.contains(name) || pool.env.contains(name);
  };
  return isSet("HF_HUB_CACHE") || isSet("HF_HOME") || !pool.models.empty() ||
         !pool.modelPaths.empty();
}

void checkShare(const Pool& pool, Problems& problems) {
  const SchedulerSettings& scheduler = pool.scheduler;
  if (!scheduler.cpusPerGpu && !slurm::asksFor(scheduler.arguments, slurm::Resource::Cpus)) {
    problems.warn(
        pool.where, pool.name,
        "a job on a shared node gets one CPU, which makes its numbers wrong; set `cpus-per-gpu`");
  }
  if (!scheduler.memoryMibPerGpu && !slurm::asksFor(scheduler.arguments, slurm::Resource::Memory)) {
    problems.warn(pool.where, pool.name,
                  "a job on a shared node gets Slurm's default of memory, often all or very "
                  "little; set `mem-per-gpu`");
  }
}

}  // namespace

void checkPoolSettings(const Config& config, Problems& problems) {
  for (const auto& pool : config.pools) {
    if (pool.isScheduled() && !pool.exclusive) checkShare(pool, problems);
    if (pool.container.runtime && !keepsWeights(pool)) {
      problems.warn(pool.where, pool.name,
                    "every attempt downloads its weights again, since its container is deleted; "
                    "set `caches: {HF_HUB_CACHE: FOLDER}` or `models`");
    }
  }
}

}  // namespace sweepd::cli
