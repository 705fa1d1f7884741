#include "daemon/state/transaction.hpp"
#include "recipes/base/format.hpp"
#include "store/model/event.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {

void Transaction::setState(Sweep& sweep, SweepState state) {
  SWEEPD_CHECK(mayBecome(sweep.status.state, state));
  sweep.status.state = state;
  if (sweep.is(SweepState::Running) && !sweep.status.startedAt) sweep.status.startedAt = now_;
  sweep.status.endedAt = sweep.isActive() ? std::nullopt : std::optional(now_);
  update(sweep);
}

void Transaction::addSweep(Sweep& sweep, const std::map<std::string, Json>& blobs) {
  SWEEPD_CHECK(sweep.is(SweepState::Queued));
  sweep.status.createdAt = now_;
  sweep.id = writer_.insert(sweep);
  writer_.run("DELETE FROM settings WHERE name = 'staged ' || ?", sweep.id);
  if (sweep.status.awaitsCanary) markSweepChanged(sweep.id);
  for (const auto& [digest, value] : blobs) {
    // This also mends a damaged copy that an earlier sweep left.
    writer_.run(
        "INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO UPDATE SET json = excluded.json WHERE NOT "
        "json_valid(json)",
        digest, dump(value));
    writer_.run("INSERT OR IGNORE INTO sweep_blobs VALUES (?, ?)", sweep.id, digest);
  }
}

void Transaction::cancelSweep(Sweep& sweep, const std::string& reason) {
  sweep.status.reason = reason;
  setState(sweep, SweepState::Cancelled);
  cancelQueuedBatch(sweep);
  using enum PointState;
  for (auto& point : pointsIn(sweep.id, {Submitted, Starting, Running})) {
    cancelPoint(point, reason);
  }
  log(LogLevel::Info, "sweep cancelled: " + reason, {{"sweep", sweep.id}});
}

void Transaction::cancelQueuedBatch(const Sweep& sweep) {
  SWEEPD_CHECK(sweep.is(SweepState::Cancelled));
  writer_.run(R"(
      UPDATE points SET state = 'cancelled', reason = ?2, held = 0, chore = '', ended_at = ?3
      WHERE id IN (SELECT id FROM points WHERE sweep_id = ?1 AND state = 'queued' LIMIT ?4))",
              sweep.id, sweep.status.reason, now_, batchSize_);
}

void Transaction::supersedeSweep(Sweep& sweep, SweepId successor) {
  sweep.status.supersededBy = successor;
  cancelSweep(sweep, fmt::format("superseded by sweep {}", successor));
}

void Transaction::reopenSweep(Sweep& sweep) {
  if (sweep.isActive()) return;
  sweep.status.reason.clear();
  setState(sweep, SweepState::Queued);
  markSweepChanged(sweep.id);
}

void Transaction::publishSweep(Sweep& sweep) {
  SWEEPD_CHECK(sweep.is(SweepState::Succeeded) && !sweep.status.simulated);
  if (sweep.status.publishedAt) return;
  sweep.status.publishedAt = now_;
  update(sweep);
}

void Transaction::chargeSweep(SweepId sweep, GpuTime used, GpuTime wasted) {
  SWEEPD_CHECK(GpuTime::zero() <= wasted && wasted <= used);
  writer_.run(
      "UPDATE sweeps SET gpu_ms = gpu_ms + ?, wasted_gpu_ms = wasted_gpu_ms + ? WHERE id = ?", used,
      wasted, sweep);
}

std::optional<PointId> Transaction::setPriority(SweepId sweep, double priority, PointId after) {
  const auto changed = writer_.column<PointId>(R"(
      UPDATE points SET priority = ?
      WHERE id IN (SELECT id FROM points WHERE sweep_id = ? AND id > ? ORDER BY id LIMIT ?)
      RETURNING id)",
                                               priority, sweep, after, batchSize_);
  if (!changed.empty()) return std::ranges::max(changed);
  Sweep whole = writer_.get(sweep);
  whole.status.priority = priority;
  update(whole);
  writer_.insert(Event{.type = EventType::Priority,
                       .sweep = sweep,
                       .subject = sweep.number(),
                       .state = nameOf(whole.status.state),
                       .detail = {{"priority", priority}},
                       .at = now_});
  return std::nullopt;
}

SweepId Transaction::beginStaging() {
  writer_.run(R"(
      INSERT INTO sqlite_sequence SELECT 'sweeps', 0
      WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'sweeps'))");
  const auto id = writer_.scalar<SweepId>(
      "UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'sweeps' RETURNING seq");
  writer_.run("INSERT INTO settings VALUES ('staged ' || ?1, ?1)", id);
  return id;
}

void Transaction::stagePoint(Point& point) {
  SWEEPD_CHECK(point.is(PointState::Queued) && !point.status.attempt);
  point.status.queuedAt = now_;
  point.id = writer_.insert(point);
}

void Transaction::releaseStagedPoint(PointId point) {
  writer_.run("UPDATE points SET held = 0, reason = '' WHERE id = ?", point);
}

void Transaction::deleteStagedPoint(PointId point) {
  writer_.run(R"(
      UPDATE counts SET n = n - 1
      WHERE (sweep_id, state, lane) = (SELECT sweep_id, state, lane FROM points WHERE id = ?))",
              point);
  writer_.remove(point);
}

bool Transaction::discardStagedBatch(SweepId sweep) {
  if (writer_.find(sweep)) return false;
  const auto* sql =
      "DELETE FROM points WHERE id IN (SELECT id FROM points WHERE sweep_id = ? LIMIT ?)";
  if (writer_.run(sql, sweep, batchSize_) > 0) return true;
  writer_.run("DELETE FROM counts WHERE sweep_id = ?", sweep);
  writer_.run("DELETE FROM settings WHERE name = 'staged ' || ?", sweep);
  return false;
}

}  // namespace sweepd
