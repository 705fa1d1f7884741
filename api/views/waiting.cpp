#include "api/views/waiting.hpp"

#include <algorithm>

#include "store/queries/attempts.hpp"
#include "store/queries/queue.hpp"

namespace sweepd::views {
namespace {

PointReason describeWaiting(const Attempt& attempt, const std::string& waiting) {
  if (waiting.starts_with(kFolderUnreadable)) return {WaitCode::ClusterDown, waiting};
  if (waiting.starts_with(kServerNotReady)) return {std::nullopt, waiting};
  if (attempt.is(AttemptState::Submitting)) {
    return {WaitCode::Scheduler, "its job could not be submitted yet: " + waiting};
  }
  return {WaitCode::Scheduler, "its job is pending in Slurm: " + waiting};
}

}  // namespace

PointReason explainPoint(const Point& point, const std::vector<Attempt>& attempts,
                         const WaitExplainer& explainWait) {
  if (point.is(PointState::Queued)) {
    WaitReason reason = explainWait.ofQueued(point);
    return {reason.code, std::move(reason.text)};
  }
  if (!point.isDispatched() || attempts.empty()) return {std::nullopt, point.status.reason};

  const Attempt& attempt = attempts.back();
  PointReason reason{std::nullopt, point.status.reason};
  if (attempt.status.waiting) {
    reason = describeWaiting(attempt, *attempt.status.waiting);
  } else if (point.is(PointState::Submitted)) {
    reason = {WaitCode::Scheduler, "its job is submitted and has not started"};
  }
  if (!attempt.isPending()) return reason;
  for (const auto& clause : explainWait.ofPending(attempt)) reason.text += "; " + clause;
  return reason;
}

Json why(Database& db, const Point& point, FleetCommands& fleet) {
  const PointReason reason =
      explainPoint(point, store::attemptsOf(db, point.id), fleet.explainWaits(db));
  const bool isQueued = point.is(PointState::Queued);
  int64_t queued = 0;
  for (const auto& [line, length] : store::queueLines(db)) {
    if (line.pools.overlaps(point.routing.pools)) queued += length;
  }
  const PointForecast forecast =
      point.isSkippable() ? fleet.forecast(db, point.id) : PointForecast();
  // One that nothing would let start comes last.
  const int64_t position = std::min(queued, forecast.position.value_or(queued));
  return {{"point_id", point.id},
          {"state", point.status.state},
          {"code", orNull(reason.code)},
          {"reason", textOrNull(reason.text)},
          {"position", isQueued ? Json(position) : Json()},
          {"queue_length", isQueued ? Json(queued) : Json()},
          {"start_at", timestamp(forecast.startAt)}};
}

Json estimate(const Estimate& estimate) {
  return {{"gpu_hours", estimate.gpuTime ? Json(inHours(*estimate.gpuTime)) : Json()},
          {"start_at", timestamp(estimate.times.startAt)},
          {"finish_at", timestamp(estimate.times.finishAt)},
          {"points_without_history", estimate.pointsWithoutHistory}};
}

}  // namespace sweepd::views
