#include "daemon/tracking/conclusion.hpp"

#include <algorithm>

#include "daemon/policy/failures.hpp"
#include "daemon/policy/follow.hpp"
#include "daemon/tracking/accounting.hpp"
#include "daemon/tracking/node_verdicts.hpp"
#include "daemon/tracking/served_points.hpp"
#include "daemon/tracking/slow_weights.hpp"
#include "recipes/base/format.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

/// The first waiting point bears the failure, and the others share its fate.
void failWaitingPoints(Transaction& transaction, const Attempt& attempt, const Failure& failure) {
  std::optional<RetryDecision> decision;
  PointId first;
  for (const PointId id : store::pointsAwaiting(transaction.db(), *attempt.prerequisite())) {
    Point point = transaction.db().get(id);
    if (!point.isUnfinished()) continue;
    if (!decision) {
      first = point.id;
      transaction.linkPoint(point, {attempt.id, 0});
      decision = failOrRetry(transaction, point, attempt, failure);
    } else if (decision->retries) {
      transaction.requeuePoint(point, describeFailure(failure), decision->delay);
    } else {
      transaction.skipPoint(
          point, fmt::format("point {} failed with {}", first, describeFailure(failure)));
    }
  }
}

/// Gives the failure to store with the attempt.
std::optional<Failure> concludePrerequisite(Transaction& transaction, const Attempt& attempt,
                                            std::optional<Failure> failure) {
  const Prerequisite& prerequisite = *attempt.prerequisite();
  if (attempt.isNodeCheck()) {
    concludeNodeCheck(transaction, attempt, failure);
    return failure;
  }
  if (!failure) {
    for (const PointId id : store::pointsAwaiting(transaction.db(), prerequisite)) {
      Point point = transaction.db().get(id);
      transaction.setPrerequisite(point, std::nullopt);
    }
    return std::nullopt;
  }

  const bool isOfItsCommand = !attempt.status.stopReason || failure->blame == Blame::Recipe;
  if (isOfItsCommand) failure = explainFailedPrerequisite(prerequisite.kind(), *failure);
  // It ran on the login node, which no job can avoid.
  failure->node.reset();
  if (isOfItsCommand && prerequisite.kind() == Prerequisite::Kind::StorageCheck) {
    giveUpOnStorage(transaction, attempt, *failure);
  } else {
    failWaitingPoints(transaction, attempt, *failure);
  }
  return failure;
}

/// The point whose turn it was bears the failure, and the later ones are only queued again. Gives
/// the failure to store with the attempt.
std::optional<Failure> concludeBenchmark(Transaction& transaction, const Attempt& attempt,
                                         std::optional<Failure> failure) {
  const Circumstances circumstances = judgeNodes(transaction, attempt, failure);
  judgeStorage(transaction, attempt, failure);
  bool failureIsAssigned = false;
  Duration delay{};
  for (const auto& [slot, id] : store::pointsOf(transaction.db(), attempt.id)) {
    auto point = findServedPoint(transaction.db(), attempt, id);
    if (!point) continue;

    // Avoiding the nodes that it failed on may be what made the job impossible.
    const PointStatus& status = point->status;
    const bool avoidsNodes =
        !status.mayRunAnywhere && (!status.history.empty() || !status.measuredOn.empty());
    const bool avoidedTooManyNodes =
        attempt.status.stopReason == StopReason::Impossible && avoidsNodes;
    if (avoidedTooManyNodes) transaction.letRunAnywhere(*point);

    const bool wasItsTurn = slot == attempt.status.slotsCollected;
    if (!failure || failureIsAssigned || avoidedTooManyNodes || !wasItsTurn) {
      transaction.requeuePoint(*point, failure ? "its job ended before its turn" : "", delay);
      continue;
    }
    const RetryDecision decision =
        failOrRetry(transaction, *point, attempt, *failure, circumstances);
    failure->blame = decision.entry.blame;
    if (decision.retries) delay = decision.delay;
    failureIsAssigned = true;
  }
  return failure && !attempt.hasAllResults() ? failure : attempt.status.failure;
}

AttemptState finalStateOf(const Attempt& attempt) {
  if (attempt.status.failure) return AttemptState::Failed;
  const bool didItsWork =
      attempt.prerequisite() != nullptr ? !attempt.status.stopReason : attempt.hasAllResults();
  return didItsWork ? AttemptState::Succeeded : AttemptState::Cancelled;
}

/// sweepd's guess was wrong, which says nothing of the recipe or the node.
std::optional<Failure> concludeForLackOfTime(Transaction& transaction, const Attempt& attempt) {
  const Failure failure{
      .cause = Cause::SlurmAbort,
      .blame = Blame::Transient,
      .message = "the job passed the " +
                 describeDuration(attempt.spec.shortTimeLimit.value_or(0s)) +
                 " that earlier runs suggested, so the next gets the pool's `time-limit`"};
  for (const auto& [slot, id] : store::pointsOf(transaction.db(), attempt.id)) {
    auto point = findServedPoint(transaction.db(), attempt, id);
    if (!point) continue;
    transaction.grantFullTime(*point);
    transaction.requeuePoint(*point, failure.message);
  }
  return attempt.hasAllResults() ? std::nullopt : std::optional(failure);
}

std::optional<Failure> concludeWork(Transaction& transaction, const Attempt& attempt,
                                    Ending ending) {
  if (attempt.prerequisite() != nullptr)
    return concludePrerequisite(transaction, attempt, std::move(ending.failure));
  if (ending.passedShortLimit) return concludeForLackOfTime(transaction, attempt);
  return concludeBenchmark(transaction, attempt, std::move(ending.failure));
}

}  // namespace

void conclude(Transaction& transaction, Attempt& attempt, Ending ending) {
  // Jobs that fail together all keep their allocations, and only the first may.
  const bool isSpareHold =
      ending.heldUntil && store::hasUsedHold(transaction.db(), attempt.spec.sweep);
  Attempt ended = attempt;
  ended.status.endedAt = ending.at;
  ended.status.heldUntil = ending.heldUntil;
  ended.status.waiting.reset();
  ended.status.failure = concludeWork(transaction, attempt, std::move(ending));
  ended.status.state = finalStateOf(ended);
  ended.status.gpuTime = timeOnGpus(ended) * ended.status.gpus;
  transaction.concludeAttempt(attempt, std::move(ended.status));
  if (isSpareHold && attempt.isHeld()) transaction.endHold(attempt);
  if (attempt.prerequisite() == nullptr) accountForRun(transaction, attempt);
}

}  // namespace sweepd
