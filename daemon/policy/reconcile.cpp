#include "daemon/policy/reconcile.hpp"

#include <algorithm>

namespace sweepd {
namespace {

using Action = Step::Action;

bool noJobRuns(const Evidence& evidence) { return evidence.isListed && !evidence.hasActiveJob(); }

bool isUnclaimed(const Evidence& evidence) {
  return !evidence.folder.readError && !evidence.folder.claimant;
}

/// Over NFS an outcome may show late, so only an end that rules one out is believed at once.
bool endIsCertain(const Attempt& attempt, const Evidence& evidence) {
  if (evidence.isSettled || evidence.folder.finished) return true;
  const Job* job = evidence.ownJob(attempt);
  if (job == nullptr) return false;
  const bool agentExited = job->state == JobState::Completed || job->state == JobState::Failed;
  return job->detached || job->failedToLaunch || !agentExited;
}

Step afterConclusion(const Evidence& evidence) {
  const bool launchedHaveEnded = std::ranges::all_of(evidence.launched, &Job::hasEnded);
  return {noJobRuns(evidence) && launchedHaveEnded ? Action::Release : Action::Wait};
}

/// The folder may hold a result, so the attempt is given up only after a long time.
Step whileUnreadable(const Attempt& attempt, const Evidence& evidence) {
  const auto& stopReason = attempt.status.stopReason;
  const bool givesUp = evidence.isUnreadableForTooLong && noJobRuns(evidence);
  if (!stopReason && !evidence.isWanted) return {Action::Revoke, StopReason::Unwanted};
  if (!stopReason) return givesUp ? Step{Action::Revoke, StopReason::Lost} : Step{};

  if (givesUp) return {Action::Conclude};
  return evidence.isRevoked ? Step{} : Step{Action::Revoke, stopReason};
}

Step whileStopping(const Attempt& attempt, const Evidence& evidence) {
  if (!evidence.isRevoked) return {Action::Revoke, attempt.status.stopReason};
  // With the claim revoked and nobody holding it, nothing can start any more.
  if (isUnclaimed(evidence)) return {Action::Conclude};
  const bool isCertain =
      attempt.status.stopReason == StopReason::Lost || endIsCertain(attempt, evidence);
  return {noJobRuns(evidence) && isCertain ? Action::Conclude : Action::Wait};
}

Step whileWanted(const Attempt& attempt, const Evidence& evidence) {
  if (!evidence.isListed) return {};
  if (evidence.hasActiveJob()) {
    const Job* job = evidence.ownJob(attempt);
    if (job != nullptr && job->isAbandoned) return {Action::Revoke, StopReason::Lost};
    const bool isHopeless =
        job != nullptr &&
        (job->canNeverStart || (job->awaitsLargerPartition && evidence.hasWaitedForPartition));
    const bool isImpossible = isHopeless && job->isPending() && evidence.reasonPersists;
    return isImpossible ? Step{Action::Revoke, StopReason::Impossible} : Step{};
  }
  // Submitting again is safe even if the first job turns up after all: only one can claim the
  // folder.
  const bool neverArrived =
      attempt.is(AttemptState::Submitting) && evidence.jobs.empty() && isUnclaimed(evidence);
  if (neverArrived) return {Action::Submit};
  return endIsCertain(attempt, evidence) ? Step{Action::Revoke, StopReason::Lost} : Step{};
}

Step nextStep(const Attempt& attempt, const Evidence& evidence) {
  if (attempt.isConcluded()) return afterConclusion(evidence);
  if (evidence.folder.readError) return whileUnreadable(attempt, evidence);
  if (evidence.folder.holdsMoreResults) return {};
  if (evidence.hasVerdict()) return {Action::Conclude};
  if (attempt.status.stopReason) return whileStopping(attempt, evidence);
  if (!evidence.isWanted) return {Action::Revoke, StopReason::Unwanted};
  return whileWanted(attempt, evidence);
}

std::vector<Job> strayJobs(const Attempt& attempt, const Evidence& evidence, bool isStopping) {
  // An agent that has written its outcome gets `settle-time` to exit by itself.
  const bool hasOverstayed =
      attempt.isConcluded() && !attempt.isHeld() && (evidence.isSettled || isUnclaimed(evidence));
  const auto& claimant = evidence.folder.claimant;

  std::vector<Job> stray;
  for (const auto& job : evidence.jobs) {
    const bool isDuplicate = claimant && job.id != claimant && job.isPending();
    if (isStopping || hasOverstayed || isDuplicate || job.isAbandoned) stray.push_back(job);
  }
  if (isStopping || attempt.isConcluded()) append(stray, evidence.launched);
  std::erase_if(stray,
                [](const Job& job) { return job.hasEnded() || job.state == JobState::Completing; });
  return stray;
}

}  // namespace

Step reconcile(const Attempt& attempt, const Evidence& evidence) {
  Step step = nextStep(attempt, evidence);
  const bool isStopping = step.stopReason || attempt.status.stopReason;
  step.jobsToCancel = strayJobs(attempt, evidence, isStopping);
  return step;
}

}  // namespace sweepd
