// Skips and releases, which may concern every point of a large sweep.

#include "daemon/state/transaction.hpp"
#include "store/queries/sweeps.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {
namespace {

/// Without a bucket, all are meant.
std::vector<PointId> idsToSkip(const std::vector<Point>& points, const std::string& bucket) {
  std::vector<PointId> ids;
  for (const auto& point : points) {
    const bool isConcerned = bucket.empty() || point.spec.bucket == bucket;
    if (isConcerned && !point.status.isRetriedAlone) ids.push_back(point.id);
  }
  return ids;
}

}  // namespace

void Transaction::skipWaiting(SweepId sweep, const std::optional<std::string>& bucket,
                              const std::string& reason) {
  const auto submitted = idsToSkip(pointsIn(sweep, {PointState::Submitted}), bucket.value_or(""));
  skipAll(submitted, reason);
  if (!submitted.empty()) markSweepChanged(sweep);
  writer_.run("INSERT OR IGNORE INTO pending_skips VALUES (?, ?, ?, 0)", sweep, bucket.value_or(""),
              reason);
  continueSkipping(sweep);
}

void Transaction::continueConsequences(SweepId sweep) {
  continueSkipping(sweep);
  for (const auto& arm : takeArmsToRelease(sweep)) {
    // No later batch comes back to these arms, so a faulty one must not undo the others.
    if (const auto error = isolated([&] { applyConsequencesTo(sweep, {arm}); })) {
      log(LogLevel::Error, "an arm cannot be released: " + *error, {{"sweep", sweep}});
    }
  }
}

void Transaction::continueSkipping(SweepId sweep) {
  for (const auto& [bucket, reason, after] : writer_.rows<std::string, std::string, int64_t>(
           "SELECT bucket, reason, after_point FROM pending_skips WHERE sweep_id = ?", sweep)) {
    if (pointsLeft_ <= 0) return;
    const auto queued = store::listPoints(
        writer_, {.sweep = sweep, .state = PointState::Queued, .page = {after, pointsLeft_}});
    const auto skipped = idsToSkip(queued, bucket);
    skipAll(skipped, reason);
    if (!skipped.empty()) markSweepChanged(sweep);

    pointsLeft_ -= std::ssize(queued);
    const bool hasSeenAll = pointsLeft_ > 0;
    if (hasSeenAll) {
      endSkipping(sweep, bucket);
    } else {
      writer_.run("UPDATE pending_skips SET after_point = ? WHERE sweep_id = ? AND bucket = ?",
                  queued.back().id, sweep, bucket);
    }
  }
}

void Transaction::endSkipping(SweepId sweep, const std::string& bucket) {
  writer_.run("DELETE FROM pending_skips WHERE sweep_id = ? AND bucket = ?", sweep, bucket);
  // A point that came back to the queue between two batches may wait for a skipped one.
  for (const auto& arm : writer_.column<Arm>(R"(
      SELECT DISTINCT arm FROM points INDEXED BY points_state
      WHERE sweep_id = ? AND state = 'queued' AND held AND bucket = ?)",
                                             sweep, bucket)) {
    changedArms_[sweep].insert(arm);
  }
}

std::set<Arm> Transaction::takeArmsToRelease(SweepId sweep) {
  std::set<Arm> arms;
  while (pointsLeft_ > 0) {
    const auto next =
        writer_.column<Arm>("SELECT arm FROM pending_releases WHERE sweep_id = ? LIMIT 1", sweep);
    if (next.empty()) break;
    const Arm& arm = next.front();
    writer_.run("DELETE FROM pending_releases WHERE sweep_id = ? AND arm = ?", sweep, arm);
    pointsLeft_ -= writer_.scalar<int64_t>(
        "SELECT count(*) FROM points WHERE sweep_id = ? AND arm = ?", sweep, arm);
    arms.insert(arm);
  }
  return arms;
}

void Transaction::skipAll(const std::vector<PointId>& points, const std::string& reason) {
  const int64_t skipped = writer_.run(R"(
      UPDATE points SET state = 'skipped', reason = ?, held = 0, chore = '', ended_at = ?
      WHERE id IN (SELECT value FROM json_each(?)) AND +state IN ('queued', 'submitted'))",
                                      reason, now_, dump(wire::encode(points)));
  SWEEPD_CHECK(skipped == std::ssize(points));
}

void Transaction::holdAll(const std::vector<PointId>& points, bool holds,
                          const std::string& reason) {
  writer_.run("UPDATE points SET held = ?, reason = ? WHERE id IN (SELECT value FROM json_each(?))",
              holds, reason, dump(wire::encode(points)));
}

}  // namespace sweepd
