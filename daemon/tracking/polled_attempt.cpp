#include "daemon/tracking/polled_attempt.hpp"

#include "daemon/policy/failures.hpp"
#include "daemon/policy/follow.hpp"
#include "daemon/tracking/accounting.hpp"
#include "daemon/tracking/conclusion.hpp"
#include "daemon/tracking/node_verdicts.hpp"
#include "daemon/tracking/results.hpp"
#include "daemon/tracking/served_points.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

void advancePoints(Transaction& transaction, Metrics& metrics, const Attempt& attempt,
                   const Progress& progress, bool hasJustStarted) {
  for (const auto& [slot, id] : store::pointsOf(transaction.db(), attempt.id)) {
    auto point = findServedPoint(transaction.db(), attempt, id);
    if (!point) continue;
    if (hasJustStarted) {
      const Duration wait = elapsed(point->status.queuedAt, progress.startedAt.value_or(Time()));
      transaction.afterCommit(
          [&metrics, spec = attempt.spec, wait] { metrics.queueWait(spec, wait); });
    }
    transaction.advancePoint(
        *point, attempt.status.ready ? PointState::Running : PointState::Starting, progress.ready);
  }
}

void follow(Transaction& transaction, Metrics& metrics, Attempt& attempt,
            const Evidence& evidence) {
  const Pool* pool = transaction.config().pool(attempt.spec.pool);
  AttemptStatus status = statusAfterPoll(attempt, evidence, pool, transaction.now());
  const bool hasJustStarted =
      status.state == AttemptState::Running && !attempt.is(AttemptState::Running);
  const bool hasMovedOn =
      status.phases.size() != attempt.status.phases.size() || status.ready != attempt.status.ready;
  transaction.followAttempt(attempt, std::move(status));

  if (cannotHaveProbationNode(attempt, evidence)) giveUpProbation(transaction, attempt);
  if (hasJustStarted || hasMovedOn) {
    advancePoints(transaction, metrics, attempt, evidence.progress(), hasJustStarted);
  }
}

bool wasCalledOff(const Attempt& attempt) {
  return attempt.status.stopReason == StopReason::Unwanted ||
         attempt.status.stopReason == StopReason::Withdrawn;
}

void end(Transaction& transaction, Metrics& metrics, Attempt& attempt,
         const PolledAttempt& polled) {
  const Evidence& evidence = polled.evidence;
  collectResults(transaction, attempt, polled, attempt.spec.slots);

  Ending ending{
      .at = endTimeOf(evidence, transaction.config().pool(attempt.spec.pool), polled.clusterNow)};
  AttemptStatus status = attempt.status;
  if (evidence.hasVerdict()) {
    // It ended by itself before it could be stopped.
    status.stopReason.reset();
    transaction.followAttempt(attempt, std::move(status));
    ending.failure = evidence.progress().failure;
    ending.heldUntil = evidence.progress().heldUntil;
  } else if (!wasCalledOff(attempt)) {
    const Job* job = evidence.ownJob(attempt);
    if (status.nodes.empty() && job != nullptr) status.nodes = job->nodes;
    transaction.followAttempt(attempt, std::move(status));
    ending.failure = explainLoss(attempt, evidence, polled.fromLog);
  }
  ending.passedShortLimit = ending.failure && passedShortLimit(attempt, evidence, ending.at);
  conclude(transaction, attempt, ending);

  if (attempt.prerequisite() != nullptr) return;
  transaction.afterCommit(
      [&metrics, spec = attempt.spec, phases = timePhases(evidence.progress().phases, ending.at)] {
        for (const auto& phase : phases) metrics.phase(spec, phase.name, phase.length);
      });
}

}  // namespace

Step recordPoll(Transaction& transaction, Metrics& metrics, PolledAttempt& polled) {
  Evidence& evidence = polled.evidence;
  // A command may have changed it while the cluster was polled.
  Attempt attempt = transaction.db().get(polled.attempt.id);
  if (!attempt.isConcluded()) {
    evidence.isWanted = store::isWanted(transaction.db(), attempt);
    follow(transaction, metrics, attempt, evidence);
    // The last result waits for the teardown, so that a finished sweep has nothing left running.
    collectResults(transaction, attempt, polled, attempt.spec.slots - 1);
  }

  if (attempt.isHeld() && attempt.status.heldUntil < polled.clusterNow)
    transaction.endHold(attempt);

  Step step = reconcile(attempt, evidence);
  if (step.stopReason) transaction.stopAttempt(attempt, *step.stopReason);
  if (step.action == Step::Action::Conclude) end(transaction, metrics, attempt, polled);
  if (attempt.isConcluded() && reconcile(attempt, evidence).action == Step::Action::Release) {
    accountForHold(transaction, attempt, polled.clusterNow);
    transaction.releaseAttempt(attempt);
  }
  return step;
}

}  // namespace sweepd
