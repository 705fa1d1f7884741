#include "api/views/fleet.hpp"

#include "store/queries/fleet.hpp"

namespace sweepd::views {

Json quarantine(const Quarantine& quarantine, Time now) {
  return {{"pool", quarantine.pool},
          {"node", quarantine.node},
          {"reason", quarantine.reason},
          {"until", timestamp(quarantine.until)},
          {"probation", quarantine.isOnProbation(now)}};
}

Json pool(Database& db, const PoolStatus& pool, Time now) {
  Json quarantined = Json::array();
  for (const auto& each : pool.quarantines) quarantined.push_back(quarantine(each, now));
  Json gpuSeconds = Json::object();
  for (const GpuUse use : allValues<GpuUse>()) {
    gpuSeconds[nameOf(use)] = store::gpuSecondsOf(db, pool.name, use);
  }

  return {{"name", pool.name},
          {"cluster", pool.cluster},
          {"sku", pool.sku},
          {"backend", pool.backend},
          {"runners", pool.runners},
          {"state", pool.state},
          {"paused", pool.state != PoolState::Active},
          {"reason", orNull(pool.reason)},
          {"nodes", pool.nodes},
          {"gpus", pool.gpus},
          {"gpus_used", pool.gpusUsed},
          {"gpus_pending", pool.gpusPending},
          {"queued", pool.queued},
          {"oldest_queued_at", timestamp(pool.oldestQueuedAt)},
          {"quarantined", std::move(quarantined)},
          {"error", orNull(pool.error)},
          {"cluster_error", orNull(pool.clusterError)},
          {"last_good_poll_at", timestamp(pool.lastGoodPollAt)},
          {"gpu_seconds", std::move(gpuSeconds)}};
}

}  // namespace sweepd::views
