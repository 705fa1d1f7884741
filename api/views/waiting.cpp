#include "api/views/waiting.hpp"

#include "api/clock.hpp"
#include "api/views/records.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd::views {
namespace {

Reason poolReason(const Point& point, const PoolStatus& pool) {
  const std::string name = "the pool " + pool.name;
  if (pool.state != "active") return {"paused", name + " is " + pool.state + ": " + pool.reason};
  if (!pool.clusterError.empty()) {
    return {"cluster-down",
            "the cluster " + pool.cluster + " does not answer: " + pool.clusterError};
  }
  if (point.nodes > pool.nodes - std::ssize(pool.quarantined)) {
    return {"quarantine", name + " has too few nodes outside quarantine"};
  }
  if (pool.gpusUsed + pool.gpusPending + point.gpus <= pool.gpus) {
    return {"turn", name +
                        " has room; it waits for the next pass, a larger point ahead of it, a "
                        "runner name or `max-loading`"};
  }
  return {"pool-full", name + " is full: " + std::to_string(pool.gpusUsed) + " of " +
                           std::to_string(pool.gpus) + " GPUs in use, " +
                           std::to_string(pool.gpusPending) + " more asked for"};
}

bool sharePool(const std::string& a, const std::string& b) {
  return std::ranges::any_of(split(a, ','),
                             [&](const auto& pool) { return contains(split(b, ','), pool); });
}

}  // namespace

Reason reasonOf(const Point& point, const std::vector<Attempt>& attempts,
                const std::vector<PoolStatus>& pools) {
  const Attempt* attempt = attempts.empty() ? nullptr : &attempts.back();
  if (point.dispatched() && attempt != nullptr && !attempt->waiting.empty()) {
    return {"slurm", (attempt->state == state::kSubmitting ? "its job could not be submitted yet: "
                                                           : "its job is pending in Slurm: ") +
                         attempt->waiting};
  }
  if (point.state == state::kSubmitted) {
    return {"slurm", "its job is submitted and has not started"};
  }
  if (point.state != state::kQueued) return {"", point.reason};
  if (point.held) return {"canary", point.reason};
  if (point.chore.starts_with("preflight")) return {"preflight", "waiting for its arm's preflight"};
  if (!point.chore.empty()) {
    return {"import", "waiting for the import of the image " + textOf(point.row, "image")};
  }
  if (const int64_t wait = point.notBefore - currentTime(); wait > 0) {
    return {"back-off", "back-off for another " + describeDuration(wait / 1000 * 1000 + 1000) +
                            " after " + point.reason};
  }
  Reason reason;
  for (const auto& pool : pools) {
    if (!contains(split(point.lane, ','), pool.name)) continue;
    const Reason own = poolReason(point, pool);
    reason = {reason.code.empty() ? own.code : reason.code,
              reason.text + (reason.text.empty() ? "" : "; ") + own.text};
  }
  return reason.code.empty()
             ? Reason{"no-pool",
                      "its pool " + point.lane + " is no longer configured, and no other serves it"}
             : reason;
}

Json why(Database& db, const Point& point, const std::vector<PoolStatus>& pools) {
  const Reason reason = reasonOf(point, store::attemptsOf(db, point.id), pools);
  int64_t position = point.state == state::kQueued ? 1 : 0;
  int64_t length = 0;
  for (const auto& lane : position > 0 ? store::queuedLanes(db) : std::vector<store::Lane>{}) {
    if (!sharePool(lane.pools, point.lane)) continue;
    length += lane.queued;
    position += store::countAhead(db, lane, point);
  }
  return {{"point_id", point.id},         {"state", point.state},
          {"code", orNull(reason.code)},  {"reason", orNull(reason.text)},
          {"position", orNull(position)}, {"queue_length", orNull(length)}};
}

Json estimate(Database& db, const Sweep& sweep, const std::vector<PoolStatus>& pools) {
  const int64_t now = currentTime();
  int64_t unknown = 0;
  int64_t longest = 0;
  bool blocked = false;
  for (const auto& backlog : store::backlogOf(db, sweep.id, now)) {
    int64_t gpus = 0;
    for (const auto& pool : pools) {
      if (contains(split(backlog.pools, ','), pool.name) && pool.state == "active") {
        gpus += pool.gpus;
      }
    }
    // Sweeps that wait for the same pools get a fair share each.
    std::set<int64_t> sharing{sweep.id};
    for (const auto& lane : store::queuedLanes(db)) {
      if (sharePool(lane.pools, backlog.pools)) sharing.insert(lane.sweepId);
    }
    blocked = blocked || gpus == 0;
    unknown += backlog.unknown;
    if (gpus > 0) {
      longest = std::max({longest, backlog.longestMs,
                          static_cast<int64_t>(backlog.gpuMs * static_cast<double>(sharing.size()) /
                                               static_cast<double>(gpus))});
    }
  }
  const int64_t finish = unknown > 0 || blocked ? 0 : now + longest;
  return {{"sweep_id", sweep.id},
          {"finish_at", timestamp(sweep.active() ? finish : sweep.endedAt)},
          {"points_without_history", unknown}};
}

}  // namespace sweepd::views
