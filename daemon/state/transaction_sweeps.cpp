#include "daemon/state/transaction.hpp"
#include "recipes/base/format.hpp"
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
  using enum PointState;
  for (auto& point : pointsIn(sweep.id, {Queued, Submitted, Starting, Running})) {
    cancelPoint(point, reason);
  }
  log(LogLevel::Info, "sweep cancelled: " + reason, {{"sweep", sweep.id}});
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

void Transaction::setPriority(SweepId sweep, double priority) {
  writer_.run("UPDATE points SET priority = ? WHERE sweep_id = ? ", priority, sweep);
}

}  // namespace sweepd
