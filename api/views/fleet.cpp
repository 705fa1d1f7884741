#include "api/views/fleet.hpp"

#include "store/queries/fleet.hpp"

namespace sweepd::views {

namespace {

Json nodesOf(const PoolCondition& condition) {
  Json view = Json::object();
  for (const NodeState state : allValues<NodeState>()) view[nameOf(state)] = condition.count(state);
  Json& unusable = view["unusable"] = Json::array();
  for (const auto& node : condition.nodes) {
    if (node.state != NodeState::Usable)
      unusable.push_back({{"node", node.node}, {"state", node.state}, {"reason", node.reason}});
  }
  return view;
}

Json maintenanceOf(const PoolCondition& condition) {
  Json view = Json::array();
  for (const auto& each : condition.maintenance) {
    view.push_back({{"name", each.name},
                    {"starts_at", timestamp(each.startsAt)},
                    {"ends_at", timestamp(each.endsAt)},
                    {"nodes", each.nodes}});
  }
  return view;
}

}  // namespace

Json quarantine(Database& db, const Quarantine& quarantine, Time now) {
  Json evidence = Json::array();
  for (const auto& strike : store::strikesOn(db, quarantine.pool, quarantine.node)) {
    if (strike.proof == NodeProof::Cleared) continue;
    evidence.push_back(
        {{"attempt_id", strike.attempt == AttemptId() ? Json() : Json(strike.attempt)},
         {"point_id", strike.point == PointId() ? Json() : Json(strike.point)},
         {"cause", strike.cause},
         {"message", strike.message},
         {"proof", strike.proof},
         {"at", timestamp(strike.at)}});
  }
  return {{"pool", quarantine.pool},
          {"node", quarantine.node},
          {"reason", quarantine.reason},
          {"until", timestamp(quarantine.until)},
          {"probation", quarantine.isOnProbation(now)},
          {"evidence", std::move(evidence)}};
}

Json pool(Database& db, const PoolStatus& pool, Time now) {
  Json quarantined = Json::array();
  for (const auto& each : pool.quarantines) quarantined.push_back(quarantine(db, each, now));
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
          {"gpus_on_hold", pool.gpusOnHold},
          {"max_gpus", orNull(pool.maxGpus)},
          {"slurm_nodes", pool.condition ? nodesOf(*pool.condition) : Json()},
          {"maintenance", maintenanceOf(pool.condition.value_or(PoolCondition()))},
          {"expected_start_at", timestamp(pool.expectedStartAt)},
          {"queued", pool.queued},
          {"oldest_queued_at", timestamp(pool.oldestQueuedAt)},
          {"quarantined", std::move(quarantined)},
          {"error", orNull(pool.error)},
          {"cluster_error", orNull(pool.clusterError)},
          {"last_good_poll_at", timestamp(pool.lastGoodPollAt)},
          {"gpu_seconds", std::move(gpuSeconds)}};
}

}  // namespace sweepd::views
