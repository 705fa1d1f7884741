#include "daemon/dispatch/fleet_snapshot.hpp"

#include "daemon/policy/pool_condition.hpp"

namespace sweepd {

const Hold* FleetSnapshot::holdOn(const Pool& pool) const {
  const auto hold = std::ranges::find_if(
      holds, [&](const Hold& any) { return any.scope.covers(pool.name, pool.cluster); });
  return hold == holds.end() ? nullptr : &*hold;
}

std::vector<Quarantine> FleetSnapshot::quarantinesOf(const Pool& pool) const {
  std::vector<Quarantine> own = quarantines;
  std::erase_if(own, [&](const Quarantine& quarantine) { return quarantine.pool != pool.name; });
  return own;
}

int64_t FleetSnapshot::nodesOutsideQuarantine(const Pool& pool) const {
  if (!pool.isScheduled()) return pool.nodes;
  return pool.nodes - std::ranges::count(quarantines, pool.name, &Quarantine::pool);
}

int64_t FleetSnapshot::workingNodes(const Pool& pool) const {
  if (!conditions.contains(pool.name)) return nodesOutsideQuarantine(pool);
  const auto own = quarantinesOf(pool);
  const auto works = [&](const NodeCondition& node) {
    return node.state == NodeState::Usable &&
           std::ranges::count(own, node.node, &Quarantine::node) == 0;
  };
  return std::min(nodesOutsideQuarantine(pool),
                  std::ranges::count_if(conditions.at(pool.name).nodes, works));
}

PoolLoad FleetSnapshot::loadOf(const Pool& pool) const {
  PoolLoad load{.capacity = nodesOutsideQuarantine(pool) * pool.gpusPerNode, .limit = pool.maxGpus};
  load.unavailable = load.capacity - workingNodes(pool) * pool.gpusPerNode;
  for (const auto& quarantine : quarantinesOf(pool)) {
    // Room is kept for the job that checks the node.
    if (load.limit && quarantine.isOnProbation(at)) *load.limit -= pool.gpusPerNode;
  }
  for (const auto& attempt : liveAttempts) {
    if (attempt.spec.pool != pool.name || !attempt.holdsGpus()) continue;
    int64_t& share = attempt.isPending() ? load.pending : load.running;
    share += attempt.status.gpus;
  }
  return load;
}

std::optional<Time> FleetSnapshot::listedStartOf(const Attempt& attempt) const {
  if (!attempt.isPending() || !clusters.contains(attempt.spec.cluster)) return std::nullopt;
  const auto& starts = clusters.at(attempt.spec.cluster).expectedStarts;
  const auto start = starts.find(attempt.spec.token);
  return start == starts.end() ? std::nullopt : std::optional(start->second);
}

std::optional<Time> FleetSnapshot::expectedStartOf(const Attempt& attempt) const {
  const auto start = listedStartOf(attempt);
  return start > at + kBeyondForesight ? std::nullopt : start;
}

int64_t FleetSnapshot::gpusOnHold(const Pool& pool) const {
  int64_t gpus = 0;
  for (const auto& attempt : liveAttempts) {
    if (attempt.spec.pool == pool.name && attempt.status.heldUntil) gpus += attempt.status.gpus;
  }
  return gpus;
}

Strings FleetSnapshot::obstaclesIn(const Pool& pool) const {
  Strings obstacles;
  if (conditions.contains(pool.name))
    obstacles = describeObstacles(pool, conditions.at(pool.name), at);
  if (const int64_t gpus = gpusOnHold(pool); gpus > 0) {
    obstacles.push_back(
        fmt::format("a failed job keeps {} GPUs of the pool {} for debugging", gpus, pool.name));
  }
  return obstacles;
}

std::optional<WaitReason> reasonToClose(const Pool& pool, const FleetSnapshot& fleet) {
  if (const Hold* hold = fleet.holdOn(pool)) {
    const bool isOfCluster = hold->scope.kind == HoldScope::Kind::Cluster;
    const std::string extent = isOfCluster ? " with its cluster " + pool.cluster : "";
    const char* mode = hold->mode == HoldMode::Draining ? "drained" : "paused";
    return WaitReason{WaitCode::Paused, fmt::format("the pool {} is {}{}: {}", pool.name, mode,
                                                    extent, hold->reason)};
  }
  const ClusterHealth& health = fleet.clusters.at(pool.cluster);
  if (const auto error = health.errorOf(pool.name); error && health.answers()) {
    const WaitCode code = health.workDirError ? WaitCode::ClusterDown : WaitCode::Scheduler;
    return WaitReason{code, "the pool " + pool.name + " takes no job for now: " + *error};
  }
  if (health.answers()) return std::nullopt;
  if (!health.error && !health.lastGoodPollAt) {
    return WaitReason{WaitCode::Turn, "the cluster " + pool.cluster + " has not been polled yet"};
  }
  const std::string error = health.error.value_or("its last poll has not returned");
  return WaitReason{WaitCode::ClusterDown,
                    "the cluster " + pool.cluster + " does not answer: " + error};
}

bool lacksWorkingNodes(const Pool& pool, int64_t nodes, const FleetSnapshot& fleet) {
  return fleet.conditions.contains(pool.name) && fleet.workingNodes(pool) < nodes;
}

bool anyPoolCanRun(const EligiblePools& eligible, int64_t nodes, const FleetSnapshot& fleet,
                   const Config& config) {
  return std::ranges::any_of(config.pools, [&](const Pool& pool) {
    return eligible.has(pool.name) && !reasonToClose(pool, fleet) &&
           fleet.workingNodes(pool) >= nodes;
  });
}

}  // namespace sweepd
