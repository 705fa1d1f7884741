#include "daemon/loop/outcome.hpp"

#include "daemon/loop/nodes.hpp"
#include "daemon/policy/reconcile.hpp"
#include "daemon/policy/retry.hpp"
#include "recipes/results/results.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

std::string describeFailure(const Failure& failure) {
  const bool repeats =
      failure.line.empty() || failure.message.find(failure.line) != std::string::npos;
  return std::string(
      truncateUtf8(failure.cause + ": " + failure.message +
                       (repeats ? "" : (failure.message.empty() ? "" : ": ") + failure.line),
                   600));
}

/// Fails the point or queues it again, and gives the decision.
Reaction react(Ledger& ledger, Point& point, const Attempt& attempt, const Failure& failure,
               Circumstances circumstances) {
  const Pool* pool = ledger.config.pool(attempt.pool);
  circumstances.history = point.history;
  circumstances.preempted = wasPreempted(failure);
  circumstances.passedBefore =
      attempt.chore.empty() && store::passedBefore(ledger.db, point.digest);
  circumstances.stagedModels = pool != nullptr && !pool->models.empty();
  circumstances.otherNodes = pool != nullptr && !attempt.detached && pool->nodes > point.nodes;
  Reaction reaction = reactTo(failure, circumstances, ledger.config.policy);
  if (!circumstances.preempted) point.history.push_back(reaction.setback);
  if (reaction.retry) {
    ledger.requeue(point, describeFailure(failure) + " (" + reaction.reason + ")",
                   reaction.delayMs);
  } else {
    point.cause = failure.cause;
    point.blame = reaction.setback.blame;
    ledger.finish(point, state::kFailed, describeFailure(failure));
  }
  for (auto& sibling : reaction.siblingsWait
                           ? store::pointsOfArm(ledger.db, point.sweepId, point.arm)
                           : std::vector<Point>{}) {
    if (sibling.state != state::kQueued || sibling.id == point.id) continue;
    // They read the same weights from the same place, so the retry that did not help was theirs
    // too.
    if (!reaction.retry && failure.cause == "shared-storage") {
      sibling.history.push_back(reaction.setback);
    }
    ledger.requeue(sibling, "a sibling failed with " + failure.cause, reaction.delayMs);
  }
  return reaction;
}

Judgement judgeSlot(const Point& point, const Attempt& attempt, const Sighting& sighting,
                    int64_t slot) {
  std::vector<ResultFile> files;
  for (const auto& file : sighting.results) {
    if (file.slot == slot) files.push_back({file.name, file.conc, file.text});
  }
  Judgement judgement = point.kind == "eval"
                            ? judgeEval(point.row, files, field(point.plan, "thresholds"))
                            : judgeThroughput(point.row, files);
  for (auto& row : judgement.rows) {
    if (sighting.progress.simulated) row["simulated"] = true;
    if (point.plan.value("acceptance", 0.0) > 0) {
      row["synthetic_acceptance_length"] = point.plan["acceptance"];
    }
    if (isTrue(point.plan, "share-server")) {
      row["shared_server"] = {
          {"attempt_id", attempt.id}, {"position", slot + 1}, {"points", attempt.slots}};
    }
  }
  return judgement;
}

void concludeChore(Ledger& ledger, Attempt& attempt, Failure failure) {
  const bool preflight = attempt.chore.starts_with("preflight");
  if (!failure.cause.empty() && (attempt.ending.empty() || failure.blame == "recipe")) {
    // The command's own verdict stands, unless its log shows a cause that passes.
    if (failure.cause == "unknown" || failure.cause == "requests-failed") {
      failure.cause = preflight ? "bad-config" : "image-import";
      failure.blame = preflight ? "recipe" : "transient";
    }
    failure.phase = preflight ? "preflight" : "import";
    failure.message =
        (preflight ? "the preflight failed: " : "the image import failed: ") + failure.message;
    failure.advancing = false;
  }
  failure.node.clear();
  if (!failure.cause.empty()) attempt.failure = failure;
  std::optional<Reaction> reaction;
  int64_t first = 0;
  for (const auto& waiting : store::pointsAwaiting(ledger.db, attempt.chore)) {
    auto point = ledger.db.get<Point>(waiting.id);
    if (!point.live()) continue;
    if (failure.cause.empty()) {
      point.chore.clear();
      ledger.db.save(point);
    } else if (!reaction) {
      first = point.id;
      point.attemptId = attempt.id;
      store::linkAttempt(ledger.db, attempt.id, point.id, 0);
      reaction = react(ledger, point, attempt, failure, {});
    } else if (reaction->retry) {
      ledger.requeue(point, describeFailure(failure), reaction->delayMs);
    } else {
      ledger.finish(point, state::kSkipped,
                    "point " + std::to_string(first) + " failed with " + describeFailure(failure));
    }
  }
}

void concludeJob(Ledger& ledger, Attempt& attempt, Failure failure) {
  const Circumstances circumstances = judgeNodes(ledger, attempt, failure);
  int64_t delayMs = 0;
  bool blamed = failure.cause.empty();
  for (const auto& [slot, listed] : pointsServedBy(ledger.db, attempt)) {
    auto point = ledger.db.get<Point>(listed.id);
    if (!point.dispatched()) continue;
    // Our own exclusions may be what made the job impossible.
    const bool overConstrained = attempt.ending == ending::kImpossible && !point.history.empty() &&
                                 !isTrue(point.plan, "anywhere");
    if (overConstrained) point.plan["anywhere"] = true;
    if (blamed || overConstrained || slot != attempt.slotsCollected) {
      ledger.requeue(point, failure.cause.empty() ? "" : "its job ended before its turn", delayMs);
      continue;
    }
    const Reaction reaction = react(ledger, point, attempt, failure, circumstances);
    failure.blame = reaction.setback.blame;
    delayMs = reaction.retry ? reaction.delayMs : 0;
    blamed = true;
  }
  if (!failure.cause.empty() && attempt.slotsValid < attempt.slots) attempt.failure = failure;
}

void accountFor(Ledger& ledger, Attempt& attempt) {
  int64_t start = attempt.runnerName.empty() ? attempt.startedAt : 0;
  for (const auto& launchedAt : attempt.launched) {
    if (launchedAt > 0 && (start == 0 || launchedAt < start)) start = launchedAt;
  }
  const int64_t elapsed = start == 0 ? 0 : std::max<int64_t>(0, attempt.endedAt - start);
  attempt.gpuMs = attempt.gpus * elapsed;
  const int64_t useful = attempt.gpuMs * attempt.slotsValid / attempt.slots;
  int64_t sweepId = 0;
  for (const auto& [slot, point] : store::pointsOf(ledger.db, attempt.id)) {
    // A job that a newer sweep took over is charged to that one.
    sweepId = std::max(sweepId, point.state == state::kReused ? 0 : point.sweepId);
    if (point.state == state::kSucceeded && point.attemptId == attempt.id) {
      store::recordDuration(ledger.db, point, elapsed / attempt.slots);
    }
  }
  if (auto sweep = ledger.db.find<Sweep>(sweepId)) {
    sweep->gpuMs += attempt.gpuMs;
    sweep->wastedGpuMs += attempt.gpuMs - useful;
    ledger.db.save(*sweep);
  }
  store::addToTotal(
      ledger.db, {"gpu_seconds", attempt.pool, "useful", "", static_cast<double>(useful) / 1000});
  store::addToTotal(ledger.db, {"gpu_seconds", attempt.pool, "wasted", "",
                                static_cast<double>(attempt.gpuMs - useful) / 1000});
  store::addToTotal(ledger.db,
                    {"attempts", attempt.pool, attempt.state,
                     attempt.failure.is_null() ? "none" : textOf(attempt.failure, "cause"), 1});
}

}  // namespace

std::vector<std::pair<int64_t, Point>> pointsServedBy(Database& db, const Attempt& attempt) {
  auto points = store::pointsOf(db, attempt.id);
  std::erase_if(points, [&](const auto& served) {
    return !served.second.live() || served.second.attemptId != attempt.id;
  });
  return points;
}

void collectResults(Ledger& ledger, Attempt& attempt, const Sighting& sighting, int64_t upTo) {
  upTo = std::min({upTo, attempt.slots, sighting.progress.slotsDone});
  if (attempt.slotsCollected >= upTo) return;
  const auto linked = store::pointsOf(ledger.db, attempt.id);
  for (int64_t& slot = attempt.slotsCollected; slot < upTo; ++slot) {
    const auto any = std::ranges::find(linked, slot, &std::pair<int64_t, Point>::first);
    if (any == linked.end()) continue;
    const Judgement judgement = judgeSlot(any->second, attempt, sighting, slot);
    Failure failure{.cause = judgement.cause,
                    .blame = judgement.blame,
                    .message = judgement.reason,
                    .lines = {judgement.reason},
                    .line = judgement.reason,
                    .phase = "result",
                    .node = attempt.nodes.empty() ? "" : textOf(attempt.nodes[0])};
    const Failure& suspect = sighting.progress.suspect;
    failure.lines.insert(failure.lines.begin(), suspect.lines.begin(), suspect.lines.end());
    if (!failure.cause.empty() && !suspect.cause.empty()) failure = suspect;
    // A result is stored even when its point was cancelled meanwhile: a retry then has nothing to
    // run.
    if (failure.cause.empty()) {
      store::saveResult(ledger.db, attempt.id, slot, judgement.rows);
      ++attempt.slotsValid;
    } else {
      attempt.failure = failure;
    }
    for (const auto& [itsSlot, listed] : linked) {
      if (itsSlot != slot) continue;
      auto point = ledger.db.get<Point>(listed.id);
      if (!point.live() || point.attemptId != attempt.id) continue;
      if (failure.cause.empty()) {
        ledger.succeed(point, attempt.id, slot);
      } else if (point.dispatched()) {
        react(ledger, point, attempt, failure, {});
      }
    }
  }
}

void conclude(Ledger& ledger, Attempt& attempt, Failure failure, int64_t endedAt) {
  attempt.endedAt = std::max<int64_t>(1, endedAt);
  attempt.waiting.clear();
  const bool chore = !attempt.chore.empty();
  if (chore) {
    concludeChore(ledger, attempt, std::move(failure));
  } else {
    concludeJob(ledger, attempt, std::move(failure));
  }
  const bool complete = chore ? attempt.ending.empty() : attempt.slotsValid == attempt.slots;
  attempt.state = complete ? state::kSucceeded : state::kCancelled;
  if (!attempt.failure.is_null()) attempt.state = state::kFailed;
  if (!chore) accountFor(ledger, attempt);
  ledger.db.save(attempt);
  Json ids{{"sweep", attempt.sweepId}, {"attempt", attempt.id}};
  if (!attempt.failure.is_null()) ids["cause"] = attempt.failure["cause"];
  ledger.note("attempt " + attempt.state, ids);
}

}  // namespace sweepd
