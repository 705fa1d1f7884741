#include "api/views/waiting.hpp"

#include <algorithm>
#include <set>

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

int64_t activeGpusOf(const EligiblePools& eligible, const std::vector<PoolStatus>& pools) {
  int64_t gpus = 0;
  for (const auto& pool : pools) {
    if (eligible.has(pool.name) && pool.state == PoolState::Active) gpus += pool.gpus;
  }
  return gpus;
}

int64_t sweepsWaitingFor(const EligiblePools& eligible, SweepId own,
                         const std::map<QueueLine, int64_t>& lines) {
  std::set<SweepId> sweeps{own};
  for (const auto& [line, length] : lines) {
    if (line.pools.overlaps(eligible)) sweeps.insert(line.sweep);
  }
  return std::ssize(sweeps);
}

}  // namespace

PointReason explainPoint(const Point& point, const std::vector<Attempt>& attempts,
                         const WaitExplainer& explainWait) {
  if (point.is(PointState::Queued)) {
    WaitReason reason = explainWait(point);
    return {reason.code, std::move(reason.text)};
  }
  if (point.isDispatched() && !attempts.empty()) {
    const Attempt& attempt = attempts.back();
    if (attempt.status.waiting) {
      return describeWaiting(attempt, *attempt.status.waiting);
    }
  }
  if (point.is(PointState::Submitted)) {
    return {WaitCode::Scheduler, "its job is submitted and has not started"};
  }
  return {std::nullopt, point.status.reason};
}

Json why(Database& db, const Point& point, const WaitExplainer& explainWait) {
  const PointReason reason = explainPoint(point, store::attemptsOf(db, point.id), explainWait);
  const bool isQueued = point.is(PointState::Queued);
  int64_t ahead = 0;
  int64_t queued = 0;
  for (const auto& [line, length] : store::queueLines(db)) {
    if (!isQueued || !line.pools.overlaps(point.routing.pools)) continue;
    queued += length;
    ahead += store::countAhead(db, line, QueuePosition::of(point));
  }
  return {{"point_id", point.id},
          {"state", point.status.state},
          {"code", orNull(reason.code)},
          {"reason", textOrNull(reason.text)},
          {"position", isQueued ? Json(ahead + 1) : Json()},
          {"queue_length", isQueued ? Json(queued) : Json()}};
}

Estimate estimateEnd(Database& db, const Sweep& sweep, const std::vector<PoolStatus>& pools,
                     Time now) {
  if (!sweep.isActive()) return {.finishAt = sweep.status.endedAt};

  const auto lines = store::queueLines(db);
  Estimate estimate;
  Duration longest{};
  bool isBlocked = false;
  for (const auto& backlog : store::backlogOf(db, sweep.id, now)) {
    estimate.pointsWithoutHistory += backlog.pointsWithoutHistory;
    const int64_t gpus = activeGpusOf(backlog.pools, pools);
    if (gpus == 0) {
      isBlocked = true;
      continue;
    }
    // Sweeps that wait for the same pools get a fair share each.
    const Duration atFairShare =
        backlog.gpuTime * sweepsWaitingFor(backlog.pools, sweep.id, lines) / gpus;
    longest = std::max({longest, backlog.longest, atFairShare});
  }
  if (!isBlocked && estimate.pointsWithoutHistory == 0) estimate.finishAt = now + longest;
  return estimate;
}

Json estimate(const Sweep& sweep, const Estimate& estimate) {
  return {{"sweep_id", sweep.id},
          {"finish_at", timestamp(estimate.finishAt)},
          {"points_without_history", estimate.pointsWithoutHistory}};
}

}  // namespace sweepd::views
