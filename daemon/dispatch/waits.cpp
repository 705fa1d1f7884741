#include "daemon/dispatch/waits.hpp"

#include <algorithm>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// The reasons that keep a point out of its line.
std::optional<WaitReason> ownReason(const Point& point, Time now) {
  const PointStatus& status = point.status;
  if (status.heldForCanary) return WaitReason{WaitCode::Canary, status.reason};
  if (status.awaits && status.awaits->kind() == Prerequisite::Kind::Preflight) {
    return WaitReason{WaitCode::Preflight, "waiting for its arm's preflight"};
  }
  if (status.awaits && status.awaits->kind() == Prerequisite::Kind::StorageCheck) {
    return WaitReason{
        WaitCode::Preflight,
        "the weights of " + point.spec.row.model() +
            " loaded too slowly, so it waits until a test without GPUs reads them fast enough"};
  }
  if (status.awaits) {
    return WaitReason{WaitCode::Import,
                      "waiting for the import of the image " + point.spec.row.image()};
  }
  if (status.notBefore && *status.notBefore > now) {
    const auto rest = std::chrono::ceil<std::chrono::seconds>(*status.notBefore - now);
    return WaitReason{WaitCode::BackOff,
                      "back-off for another " + describeDuration(rest) + " after " + status.reason};
  }
  return std::nullopt;
}

bool isAbout(const Decision& decision, PointId point) {
  if (const auto* start = std::get_if<StartJob>(&decision)) return contains(start->points, point);
  return std::visit([&](const auto& any) { return any.head == point; }, decision);
}

std::optional<TeamLimit> teamLimitOf(const Point& point, const Pool& pool, int64_t gpus,
                                     const DispatchPlan& plan) {
  if (!plan.ledger || !plan.teams.contains(point.sweep)) return std::nullopt;
  return plan.ledger->limitPassedBy(plan.teams.at(point.sweep), pool.name, gpus);
}

WaitReason reasonInPool(const Point& point, const Pool& pool, const DispatchPlan& plan) {
  const PoolWaits& waits = plan.waits.at(pool.name);
  if (waits.closed) return *waits.closed;
  const int64_t gpus = pool.gpusHeld(point.routing.nodes, point.spec.gpus);
  if (const auto limit = teamLimitOf(point, pool, gpus, plan))
    return {WaitCode::Turn, limit->describe()};
  if (point.routing.nodes > waits.usableNodes) return tooFewNodesIn(pool);
  if (const auto passed = waits.passed.find(QueueLine::of(point)); passed != waits.passed.end()) {
    return passed->second;
  }
  if (!waits.stopped) {
    return {WaitCode::Turn, "the pool " + pool.name +
                                " has room; it waits for its earlier job to end, or for its arm"};
  }

  const bool wouldFit =
      hasRoom(waits.load, gpus, pool.isScheduled() ? Room::SchedulerQueue : Room::FreeGpus);
  if (waits.tooLarge && waits.tooLarge != point.id && wouldFit) {
    return {
        WaitCode::Turn,
        fmt::format("the pool {} keeps its free GPUs for point {}, which is ahead and needs more",
                    pool.name, *waits.tooLarge)};
  }
  return *waits.stopped;
}

}  // namespace

WaitReason explainWait(const Point& point, const std::function<const DispatchPlan&()>& plan,
                       const Config& config, Time now) {
  SWEEPD_CHECK(point.is(PointState::Queued));
  if (const auto reason = ownReason(point, now)) return *reason;

  const DispatchPlan& planned = plan();
  const bool isNext = std::ranges::any_of(
      planned.decisions, [&](const Decision& any) { return isAbout(any, point.id); });
  if (isNext) return {WaitCode::Turn, "its turn has come, and the next scheduling pass takes it"};

  std::optional<WaitCode> firstCode;
  Strings texts;
  for (const auto& pool : config.pools) {
    if (!point.routing.pools.has(pool.name)) continue;
    const WaitReason reason = reasonInPool(point, pool, planned);
    if (!firstCode) firstCode = reason.code;
    if (!contains(texts, reason.text)) texts.push_back(reason.text);
    append(texts, planned.waits.at(pool.name).obstacles);
  }
  if (firstCode) return {*firstCode, join(texts, "; ")};
  return {WaitCode::NoPool, "its pool " + point.routing.pools.text() +
                                " is no longer configured, and no other serves it"};
}

Strings explainPending(const Attempt& attempt, const FleetSnapshot& fleet, const Config& config) {
  const Pool* pool = config.pool(attempt.spec.pool);
  Strings clauses = pool == nullptr ? Strings() : fleet.obstaclesIn(*pool);
  if (const auto start = fleet.expectedStartOf(attempt))
    clauses.push_back("Slurm expects to start it at " + describeTime(*start));
  return clauses;
}

}  // namespace sweepd
