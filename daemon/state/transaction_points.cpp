#include <algorithm>

#include "daemon/policy/routing.hpp"
#include "daemon/state/transaction.hpp"
#include "recipes/base/format.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/runs.hpp"
#include "store/queries/sweeps.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {
namespace {

std::optional<TuningPurpose> tuningPurposeOf(const PointSpec& point) {
  if (point.confirms) return TuningPurpose::Confirmation;
  if (point.plan.search) return TuningPurpose::Probe;
  if (!point.plan.settings.empty()) return TuningPurpose::Variant;
  return point.plan.repeats > 1 ? std::optional(TuningPurpose::Repeat) : std::nullopt;
}

}  // namespace

void Transaction::setState(Point& point, PointState state) {
  SWEEPD_CHECK(mayBecome(point.status.state, state));
  point.status.state = state;
  if (state != PointState::Failed) {
    point.status.cause.reset();
    point.status.blame.reset();
  }
  point.status.endedAt = point.isUnfinished() ? std::nullopt : std::optional(now_);
  update(point);
  markSweepChanged(point.sweep);
}

void Transaction::finishPoint(Point& point, PointState state, const std::string& reason) {
  point.status.reason = reason;
  point.status.heldForCanary = false;
  point.status.awaits.reset();
  if (state == PointState::Succeeded && !point.spec.plan.search) {
    markArmIfFirstUp(point);
  } else {
    markArmChanged(point);
  }
  setState(point, state);
}

void Transaction::markArmIfFirstUp(const Point& point) {
  if (point.spec.plan.earlierFailure ||
      !store::hasArmComeUp(writer_, point.sweep, point.spec.arm)) {
    markArmChanged(point);
  }
}

void Transaction::markIfSimulated(const Point& point) {
  // Reading the result also proves that there is one.
  const Measurements measurements = store::resultOf(writer_, point);
  if (std::ranges::none_of(measurements, &Measurement::isSimulated)) return;
  writer_.run("UPDATE sweeps SET simulated = 1 WHERE id = ? AND NOT simulated", point.sweep);
}

void Transaction::addPoint(Point& point) {
  SWEEPD_CHECK(point.isUnfinished());
  PointStatus& status = point.status;
  status.queuedAt = now_;
  if (status.source) {
    status.state = PointState::Reused;
    status.endedAt = now_;
    markIfSimulated(point);
  }
  if (point.id != PointId()) deleteStagedPoint(point.id);
  point.id = writer_.insert(point);
  if (status.attempt) linkPoint(point, {*status.attempt, status.slot});
  markArmChanged(point);
}

void Transaction::linkPoint(Point& point, Slot slot) {
  point.status.attempt = slot.attempt;
  point.status.slot = slot.index;
  writer_.run("INSERT OR IGNORE INTO attempt_points VALUES (?, ?, ?)", slot.attempt, point.id,
              slot.index);
}

void Transaction::dispatchPoint(Point& point, Slot slot) {
  SWEEPD_CHECK(!point.status.heldForCanary);
  linkPoint(point, slot);
  point.status.reason.clear();
  setState(point, PointState::Submitted);
}

void Transaction::advancePoint(Point& point, PointState state, bool serverIsReady) {
  SWEEPD_CHECK(state == PointState::Starting || state == PointState::Running);
  const bool becomesReady = serverIsReady && !point.status.wasReady;
  if (point.is(state) && !becomesReady) return;
  if (becomesReady) {
    point.status.wasReady = true;
    markArmIfFirstUp(point);
  }
  point.status.reason.clear();
  setState(point, state);
}

void Transaction::recordRun(Point& point, Slot slot) {
  if (const auto purpose = tuningPurposeOf(point.spec)) fleet().countTuningRun(*purpose);
  const int64_t repeats = point.spec.plan.repeats;
  const int64_t runs = repeats == 1 ? 1 : std::ssize(store::runsOf(writer_, point.id));
  if (runs >= repeats) return succeedPoint(point, slot);

  PointStatus& status = point.status;
  const Strings nodes = writer_.get(slot.attempt).status.nodes;
  std::erase_if(status.measuredOn, [&](const std::string& node) { return contains(nodes, node); });
  status.measuredOn.insert(status.measuredOn.begin(), nodes.begin(), nodes.end());
  // Each repeat has retries of its own.
  status.history.clear();
  status.wasReady = true;
  status.queuedAt = now_;
  requeuePoint(point, fmt::format("{} of {} repeats are measured", runs, repeats));
}

void Transaction::succeedPoint(Point& point, Slot slot) {
  point.status.attempt = slot.attempt;
  point.status.slot = slot.index;
  markIfSimulated(point);
  finishPoint(point, PointState::Succeeded, "");
}

void Transaction::failPoint(Point& point, Cause cause, Blame blame, const std::string& reason) {
  point.status.cause = cause;
  point.status.blame = blame;
  finishPoint(point, PointState::Failed, reason);
  log(LogLevel::Info, "point failed: " + reason,
      {{"sweep", point.sweep},
       {"point", point.id},
       {"attempt", wire::encode(point.status.attempt)},
       {"cause", cause}});

  if (point.failedByRecipe() && writer_.get(point.sweep).spec.failFast) {
    skipWaiting(point.sweep, point.spec.bucket,
                fmt::format("fail-fast: point {} failed with {}", point.id, cause));
  }
}

void Transaction::failPointAlone(Point& point, const std::string& reason) {
  failPoint(point, Cause::Unknown, Blame::Transient, reason);
}

void Transaction::failMisfit(Point& point, const std::string& reason) {
  failPoint(point, Cause::BadConfig, Blame::Transient, reason);
}

void Transaction::skipPoint(Point& point, const std::string& reason) {
  finishPoint(point, PointState::Skipped, reason);
}

void Transaction::cancelPoint(Point& point, const std::string& reason) {
  finishPoint(point, PointState::Cancelled, reason);
}

void Transaction::requeuePoint(Point& point, const std::string& reason, Duration delay) {
  point.status.reason = reason;
  point.status.awaits.reset();
  point.status.notBefore = delay > Duration::zero() ? std::optional(now_ + delay) : std::nullopt;
  setState(point, PointState::Queued);
  markArmChanged(point);
  // The configuration may have changed while the point was out of the queue.
  rerouteOrFail(point);
}

void Transaction::setPrerequisite(Point& point, std::optional<Prerequisite> prerequisite) {
  SWEEPD_CHECK(!prerequisite || point.is(PointState::Queued));
  point.status.awaits = std::move(prerequisite);
  update(point);
}

void Transaction::letRunAnywhere(Point& point) {
  point.status.mayRunAnywhere = true;
  update(point);
}

void Transaction::grantFullTime(Point& point) {
  point.status.needsFullTime = true;
  update(point);
}

void Transaction::setRouting(Point& point, Routing routing) {
  SWEEPD_CHECK(point.isUnfinished() && !routing.pools.names().empty());
  if (point.routing == routing) return;
  point.routing = std::move(routing);
  update(point);
}

void Transaction::bindArm(SweepId sweep, const Arm& arm, const Pool& pool) {
  const EligiblePools only = EligiblePools::only(pool.name);
  for (auto& point : writer_.select<Point>(
           "INDEXED BY points_arm WHERE sweep_id = ? AND arm = ? AND lane != ? AND ended_at = 0",
           sweep, arm, only)) {
    if (!point.routing.pools.has(pool.name)) continue;
    setRouting(point, {only, pool.sku, point.routing.nodes});
  }
}

void Transaction::rerouteOrFail(Point& point) {
  const StoredLaunch& stored = launches_.of(point);
  if (!stored.launch) return failPointAlone(point, stored.error);
  if (const auto damage = point.describeDamage()) return failPointAlone(point, *damage);

  auto outcome = reroutePoint(config_, *stored.launch, point);
  if (const auto* misfit = std::get_if<Misfit>(&outcome)) {
    return failMisfit(point, misfit->reason);
  }
  setRouting(point, std::get<Routing>(std::move(outcome)));
}

}  // namespace sweepd
