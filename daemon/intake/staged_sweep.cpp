#include "daemon/intake/staged_sweep.hpp"

#include <unordered_set>

#include "daemon/state/batches.hpp"

namespace sweepd {
namespace {

size_t hashOf(const std::string& digest) { return std::hash<std::string>()(digest); }

}  // namespace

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
      point.status.heldForCanary = armHasCanary || canary_ == CanaryMode::Passed;
      if (armHasCanary) {
        point.status.reason = "waiting for the arm's canary, its highest concurrency";
      } else if (point.status.heldForCanary) {
        point.status.reason = kAwaitsSweepCanary;
      }
      transaction.stagePoint(point);
      points_.push_back({hashOf(point.spec.digest), point.id});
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

void StagedSweep::returnToDraft(Database& db, const Strings& digests, Draft& draft) {
  std::unordered_set<size_t> wanted;
  for (const auto& digest : digests) wanted.insert(hashOf(digest));
  const auto isWanted = [&](const StagedPoint& any) { return wanted.contains(any.hashOfDigest); };
  for (const auto& staged : points_) {
    if (!isWanted(staged)) continue;
    Point& point = draft.points.emplace_back(db.get(staged.id));
    point.status.reason.clear();
  }
  std::erase_if(points_, isWanted);
}

void StagedSweep::discard() {
  if (writing_.valid()) writing_.wait();
  try {
    if (id_) discardStaged(state_, *id_);
  } catch (const StoreError&) {
    // `Intake::discardAbandonedPoints` deletes them once the disk has room.
  }
}

}  // namespace sweepd
