#include "daemon/dispatch/stored_queue.hpp"

#include "daemon/policy/pool_condition.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/fleet.hpp"
#include "store/queries/queue.hpp"
#include "store/queries/sweeps.hpp"
#include "store/queries/usage.hpp"

namespace sweepd {

FleetSnapshot readFleet(Database& db, const DaemonState& state, const Config& config, Time now) {
  FleetSnapshot fleet{.liveAttempts = store::liveAttempts(db),
                      .holds = store::holdsInForce(db, now),
                      .quarantines = store::quarantines(db),
                      .openSuspicions = store::openSuspicions(db),
                      .at = now};
  for (const auto& cluster : config.clusters) {
    fleet.clusters[cluster.name] = state.health(cluster.name);
  }
  for (const auto& pool : config.pools) {
    const auto& report = fleet.clusters.at(pool.cluster).report;
    if (!report) continue;
    if (auto condition = conditionOf(pool, *report, now))
      fleet.conditions[pool.name] = std::move(*condition);
  }
  if (!config.teams.empty())
    fleet.recentUse = store::recentUse(db, now - config.policy.shareWindow);
  return fleet;
}

std::vector<QueueLine> StoredQueue::lines() {
  std::vector<QueueLine> lines;
  for (const auto& [line, length] : store::queueLines(db_)) {
    if (!store::hasPendingSkips(db_, line.sweep)) lines.push_back(line);
  }
  return lines;
}

std::optional<QueueHead> StoredQueue::next(const QueueLine& line,
                                           std::optional<QueuePosition> after, int64_t maxNodes) {
  return store::nextInLine(db_, line, after, maxNodes, now_);
}

TeamName StoredQueue::teamOf(SweepId sweep) { return store::teamOf(db_, sweep); }

std::optional<Time> StoredQueue::lastTurn(SweepId sweep, const std::string& pool) {
  return store::lastTurn(db_, sweep, pool);
}

std::vector<Point> StoredQueue::armOf(const Point& point) {
  return store::pointsOfArm(db_, point.sweep, point.spec.arm);
}

std::optional<Prerequisite> StoredQueue::storageCheckFor(const std::string& cluster,
                                                         const std::string& model) {
  const auto slow = store::slowLoadOf(db_, cluster, model);
  return slow ? std::optional(Prerequisite::storageCheck(*slow, model)) : std::nullopt;
}

std::optional<Attempt> StoredQueue::latestAttemptAt(const Prerequisite& prerequisite) {
  return store::latestAttemptAt(db_, prerequisite);
}

}  // namespace sweepd
