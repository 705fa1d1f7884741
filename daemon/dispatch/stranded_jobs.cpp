#include "daemon/dispatch/stranded_jobs.hpp"

#include "daemon/policy/routing.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

/// Its arm must then stay on the pool, so that the curve is comparable.
bool isMeasuredOrUnderWay(const Point& point) {
  return point.hasResult() || !point.status.measuredOn.empty() || point.is(PointState::Starting) ||
         point.is(PointState::Running);
}

/// True when the arm's points may now run on another pool.
bool unbindArm(Transaction& transaction, const Point& point, const FleetSnapshot& fleet) {
  const auto& launch = transaction.launches().of(point).launch;
  if (!launch || point.spec.confirms) return false;
  const Routing routing = routePoint(transaction.config(), *launch, point.spec);
  if (!anyPoolCanRun(routing.pools, routing.nodes, fleet, transaction.config())) return false;

  auto arm = store::pointsOfArm(transaction.db(), point.sweep, point.spec.arm);
  if (std::ranges::any_of(arm, isMeasuredOrUnderWay)) return false;
  for (auto& sibling : arm) {
    if (sibling.isUnfinished()) transaction.setRouting(sibling, routing);
  }
  return true;
}

void withdrawIfStranded(Transaction& transaction, Attempt attempt, const Pool& pool,
                        const FleetSnapshot& fleet) {
  const auto served = store::pointsOf(transaction.db(), attempt.id);
  if (served.empty()) return;
  const Point point = transaction.db().get(served.back().point);
  if (!point.isDispatched() || !lacksWorkingNodes(pool, point.routing.nodes, fleet)) return;

  const Team* team = transaction.config().team(attempt.spec.team);
  const bool usesUpLimit = team != nullptr && team->maxGpus;
  if (unbindArm(transaction, point, fleet) || usesUpLimit)
    transaction.stopAttempt(attempt, StopReason::Withdrawn);
}

}  // namespace

void withdrawStrandedJobs(Transaction& transaction, const FleetSnapshot& fleet) {
  for (const auto& pool : transaction.config().pools) {
    if (!lacksWorkingNodes(pool, pool.nodes, fleet)) continue;
    for (const auto& attempt : fleet.liveAttempts) {
      const bool isBenchmark = std::holds_alternative<Benchmark>(attempt.spec.work);
      const bool waitsThere =
          attempt.spec.pool == pool.name && attempt.isPending() && !attempt.status.stopReason;
      if (!isBenchmark || !waitsThere) continue;
      transaction.isolated([&] { withdrawIfStranded(transaction, attempt, pool, fleet); });
    }
  }
}

}  // namespace sweepd
