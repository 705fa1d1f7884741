#include "daemon/loop/ledger.hpp"

#include "api/log.hpp"
#include "daemon/policy/canary.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

/// Someone asked for this very point again, knowing how its siblings fared.
bool isInsistedOn(const Point& point) { return isTrue(point.plan, "insisted"); }

std::vector<Point> pointsIn(Database& db, int64_t sweepId, const Strings& states) {
  std::vector<Point> points;
  for (const auto& state : states) {
    std::ranges::move(store::listPoints(db, {.sweepId = sweepId, .state = state}),
                      std::back_inserter(points));
  }
  return points;
}

}  // namespace

void Ledger::note(const std::string& message, Json ids) {
  afterCommit([message, ids = std::move(ids)] { log::info(message, ids); });
}

void Ledger::save(Point& point) {
  db.save(point);
  touchedArms_[point.sweepId].insert(point.arm);
}

void Ledger::advance(Point& point, const std::string& state) {
  point.state = state;
  point.reason.clear();
  db.save(point);
  touchedArms_[point.sweepId];
}

void Ledger::finish(Point& point, const std::string& state, const std::string& reason) {
  point.state = state;
  point.reason = reason;
  point.held = false;
  point.chore.clear();
  point.endedAt = now;
  if (state != state::kFailed) point.cause = point.blame = "";
  save(point);
  if (state == state::kFailed) {
    note("point failed: " + reason, {{"sweep", point.sweepId},
                                     {"point", point.id},
                                     {"attempt", point.attemptId},
                                     {"cause", point.cause}});
  }
  if (failedByRecipe(point) && db.get<Sweep>(point.sweepId).failFast) {
    skipWaiting(point.sweepId, point.bucket,
                "fail-fast: point " + std::to_string(point.id) + " failed with " + point.cause);
  }
}

void Ledger::requeue(Point& point, const std::string& reason, int64_t delayMs) {
  point.state = state::kQueued;
  point.reason = reason;
  point.cause = point.blame = point.chore = "";
  point.notBefore = delayMs > 0 ? now + delayMs : 0;
  point.endedAt = 0;
  save(point);
}

void Ledger::succeed(Point& point, int64_t attemptId, int64_t slot) {
  point.attemptId = attemptId;
  point.slot = slot;
  finish(point, point.sourceSweep > 0 ? state::kReused : state::kSucceeded,
         point.sourceSweep > 0 ? point.reason : "");
  const Json rows = store::resultOf(db, attemptId, slot);
  if (std::none_of(rows.begin(), rows.end(),
                   [](const Json& row) { return isTrue(row, "simulated"); })) {
    return;
  }
  auto sweep = db.get<Sweep>(point.sweepId);
  if (!std::exchange(sweep.simulated, true)) db.save(sweep);
}

void Ledger::cancelSweep(Sweep& sweep, const std::string& reason) {
  sweep.state = state::kCancelled;
  sweep.reason = reason;
  sweep.endedAt = now;
  db.save(sweep);
  for (auto& point : pointsIn(
           db, sweep.id, {state::kQueued, state::kSubmitted, state::kStarting, state::kRunning})) {
    finish(point, state::kCancelled, reason);
  }
  note("sweep cancelled: " + reason, {{"sweep", sweep.id}});
}

void Ledger::withdrawPending(const std::string& pool) {
  for (auto& attempt : store::liveAttempts(db)) {
    if (attempt.pool != pool || !attempt.pending() || attempt.detached || !attempt.ending.empty()) {
      continue;
    }
    attempt.ending = ending::kWithdrawn;
    db.save(attempt);
  }
}

void Ledger::skipWaiting(int64_t sweepId, const std::string& bucket, const std::string& reason) {
  for (auto& point : pointsIn(db, sweepId, {state::kQueued, state::kSubmitted})) {
    if ((bucket.empty() || point.bucket == bucket) && !isInsistedOn(point)) {
      finish(point, state::kSkipped, reason);
    }
  }
}

void Ledger::settle() {
  while (!touchedArms_.empty()) {
    auto touched = touchedArms_.extract(touchedArms_.begin());
    settleSweep(touched.key(), std::move(touched.mapped()));
  }
}

void Ledger::settleSweep(int64_t sweepId, std::set<std::string> arms) {
  auto sweep = db.get<Sweep>(sweepId);
  if (!sweep.active()) return;
  const SweepCanary canary =
      sweep.awaitsCanary ? judgeSweepCanary(store::canaryCandidates(db, sweepId)) : SweepCanary{};
  if (canary.verdict == SweepCanary::Verdict::Doomed) {
    skipWaiting(sweepId, "",
                "the sweep's canary, point " + std::to_string(canary.pointId) + ", failed");
  }
  if (canary.verdict == SweepCanary::Verdict::Waiting) {
    arms.insert(db.get<Point>(canary.pointId).arm);
  }
  if (canary.verdict == SweepCanary::Verdict::Open && std::exchange(sweep.awaitsCanary, false)) {
    db.save(sweep);
    for (auto& arm : store::armsOf(db, sweepId)) arms.insert(std::move(arm));
  }
  // Without canaries only a failure can change a sibling, and reading whole arms is the costly
  // part.
  if (sweep.canary != "none" || store::countPoints(db, sweepId)[state::kFailed] > 0) {
    for (const auto& arm : arms) gate(sweep, arm, canary.pointId);
  }
  updateState(sweep);
}

void Ledger::gate(const Sweep& sweep, const std::string& arm, int64_t sweepCanary) {
  auto points = store::pointsOfArm(db, sweep.id, arm);
  const auto gates =
      gateArm(points, sweep.canary != "none" && !isTrue(points.at(0).plan, "share-server"));
  for (size_t i = 0; i < points.size(); ++i) {
    Point& point = points[i];
    Gate decided = gates[i];
    if (sweepCanary > 0 && decided.action != Gate::Action::Skip) {
      decided = {Gate::Action::Hold, "waiting for the sweep's canary to pass"};
    }
    if (isInsistedOn(point) || (point.id == sweepCanary && decided.action == Gate::Action::Hold)) {
      decided = {};
    }
    const bool held = decided.action == Gate::Action::Hold;
    if (decided.action == Gate::Action::Skip) {
      finish(point, state::kSkipped, decided.reason);
    } else if (point.state == state::kQueued &&
               (point.held != held || (held && point.reason != decided.reason))) {
      point.held = held;
      point.reason = decided.reason;
      db.save(point);
    }
  }
}

void Ledger::updateState(Sweep& sweep) {
  auto counts = store::countPoints(db, sweep.id);
  const int64_t dispatched =
      counts[state::kSubmitted] + counts[state::kStarting] + counts[state::kRunning];
  if (dispatched + counts[state::kQueued] > 0) {
    if (dispatched == 0 || sweep.state == state::kRunning) return;
    sweep.state = state::kRunning;
    if (sweep.startedAt == 0) sweep.startedAt = now;
    return db.save(sweep);
  }
  Strings shortfalls;
  for (const auto* name : {state::kFailed, state::kSkipped, state::kCancelled}) {
    if (counts[name] > 0) shortfalls.push_back(std::to_string(counts[name]) + " " + name);
  }
  sweep.state = shortfalls.empty() ? state::kSucceeded : state::kFailed;
  if (counts[state::kCancelled] > 0 && shortfalls.size() == 1) sweep.state = state::kCancelled;
  sweep.reason = join(shortfalls, ", ");
  sweep.endedAt = now;
  db.save(sweep);
  note("sweep " + sweep.state, {{"sweep", sweep.id}});
}

}  // namespace sweepd
