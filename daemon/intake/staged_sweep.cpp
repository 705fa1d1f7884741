#include "daemon/intake/staged_sweep.hpp"

#include "daemon/state/batches.hpp"

namespace sweepd {

Overflow StagedSweep::overflow() {
  return {static_cast<size_t>(state_.batchSize()),
          [this](std::vector<Point> points) { add(std::move(points)); }};
}

void StagedSweep::add(std::vector<Point> points) {
  if (writing_.valid()) writing_.get();
  if (!id_) {
    SweepId id;
    state_.write([&](Transaction& transaction) { id = transaction.beginStaging(); });
    id_ = id;
  }
  for (auto& point : points) point.sweep = *id_;
  writing_ = std::async(std::launch::async,
                        [this, batch = std::move(points)]() mutable { writeBatch(batch); });
}

// This is what `gateArm` would decide for a new arm, without reading the arm again.
void StagedSweep::writeBatch(std::vector<Point>& points) {
  state_.writeStaged([&](Transaction& transaction) {
    for (auto& point : points) {
      const bool armHasCanary = canary_ == CanaryMode::Ready && !point.spec.plan.sharesServer;
      point.status.heldForCanary = armHasCanary;
      if (armHasCanary) {
        point.status.reason = "waiting for the arm's canary, its highest concurrency";
      }
      transaction.stagePoint(point);
      if (!armHasCanary) continue;
      Canary& canary = canaries_[point.spec.arm];
      if (point.spec.conc >= canary.conc) canary = {point.spec.conc, point.id};
    }
  });
}

void StagedSweep::releaseCanaries() {
  while (!canaries_.empty()) {
    state_.write([&](Transaction& transaction) {
      for (int64_t count = 0; count < state_.batchSize() && !canaries_.empty(); ++count) {
        transaction.releaseStagedPoint(canaries_.extract(canaries_.begin()).mapped().point);
      }
    });
  }
}

void StagedSweep::complete(Draft& draft) {
  if (!id_) return;
  draft.sweep.id = *id_;
  add(std::exchange(draft.points, {}));
  writing_.get();
  releaseCanaries();
}

void StagedSweep::discard() {
  if (writing_.valid()) writing_.wait();
  try {
    if (id_) discardStaged(state_, *id_);
  } catch (const StoreError&) {
    // The next start deletes them.
  }
}

}  // namespace sweepd
