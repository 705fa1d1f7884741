#include "daemon/app/pool_status.hpp"

#include "store/queries/queue.hpp"

namespace sweepd {
namespace {

void addLoad(PoolStatus& status, const FleetSnapshot& fleet) {
  for (const auto& attempt : fleet.liveAttempts) {
    const bool isOnHold = attempt.status.heldUntil.has_value();
    if (attempt.spec.pool != status.name || (attempt.isConcluded() && !isOnHold)) continue;
    int64_t& share = attempt.isPending() ? status.gpusPending : status.gpusUsed;
    share += attempt.status.gpus;

    if (const auto start = fleet.expectedStartOf(attempt))
      status.expectedStartAt = std::min(status.expectedStartAt.value_or(*start), *start);
  }
}

void addQueue(PoolStatus& status, Database& db, const std::map<QueueLine, int64_t>& lines) {
  for (const auto& [line, length] : lines) {
    if (!line.pools.has(status.name)) continue;
    status.queued += length;
    const auto oldest = store::oldestQueuedAt(db, line);
    if (!status.oldestQueuedAt || oldest < status.oldestQueuedAt) status.oldestQueuedAt = oldest;
  }
}

PoolState stateUnder(const Hold& hold, const PoolStatus& status) {
  if (hold.mode == HoldMode::Paused) return PoolState::Paused;
  return status.gpusUsed + status.gpusPending > 0 ? PoolState::Draining : PoolState::Drained;
}

}  // namespace

std::vector<PoolStatus> readPoolStatuses(Database& db, const FleetSnapshot& fleet,
                                         const Config& config) {
  const auto lines = store::queueLines(db);
  std::vector<PoolStatus> statuses;
  for (const auto& pool : config.pools) {
    const ClusterHealth& health = fleet.clusters.at(pool.cluster);
    PoolStatus status{.name = pool.name,
                      .cluster = pool.cluster,
                      .sku = pool.sku,
                      .backend = pool.backend->name(),
                      .runners = pool.runners,
                      .nodes = pool.nodes,
                      .gpus = pool.gpus(),
                      .error = health.errorOf(pool.name),
                      .clusterError = health.error,
                      .lastGoodPollAt = health.lastGoodPollAt,
                      .quarantines = fleet.quarantinesOf(pool),
                      .maxGpus = pool.maxGpus,
                      .gpusOnHold = fleet.gpusOnHold(pool)};
    if (fleet.conditions.contains(pool.name)) status.condition = fleet.conditions.at(pool.name);
    addLoad(status, fleet);
    addQueue(status, db, lines);
    if (const Hold* hold = fleet.holdOn(pool)) {
      status.state = stateUnder(*hold, status);
      status.reason = hold->reason;
    }
    statuses.push_back(std::move(status));
  }
  return statuses;
}

}  // namespace sweepd
