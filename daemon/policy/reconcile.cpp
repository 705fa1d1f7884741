#include "daemon/policy/reconcile.hpp"

namespace sweepd {
namespace {

bool anyActive(const std::vector<Job>& jobs) { return !std::ranges::all_of(jobs, &Job::ended); }

bool canNeverStart(const Job& job) {
  static const Strings reasons{
      "PartitionNodeLimit",       "PartitionTimeLimit", "PartitionConfig",   "BadConstraints",
      "InvalidAccount",           "InvalidQOS",         "AccountNotAllowed", "QOSNotAllowed",
      "DependencyNeverSatisfied", "JobHoldMaxRequeue",  "*Max*PerJob*",      "QOSMin*",
      "*requeued held*"};
  return job.pending() && std::ranges::any_of(reasons, [&](const auto& pattern) {
           return globMatch(pattern, job.reason);
         });
}

std::vector<Job> strayJobs(const Attempt& attempt, const Evidence& evidence) {
  const std::string& claimant = evidence.sighting->claimant;
  const bool ending =
      !attempt.ending.empty() || (attempt.concluded() && (evidence.settled || claimant.empty()));
  std::vector<Job> stray;
  for (const auto& job : evidence.jobs) {
    if (ending || (!claimant.empty() && job.id != claimant && job.pending())) stray.push_back(job);
  }
  if (ending || attempt.concluded()) {
    stray.insert(stray.end(), evidence.launched.begin(), evidence.launched.end());
  }
  std::erase_if(stray, [](const Job& job) { return job.ended() || job.state == "COMPLETING"; });
  return stray;
}

/// Over NFS an outcome may show late, so only a verdict that rules one out is believed at once.
bool endIsCertain(const Job* job, const Sighting& sighting) {
  if (sighting.finished) return true;
  return job != nullptr && (job->detached || job->reason == "JobLaunchFailure" ||
                            (job->state != "COMPLETED" && job->state != "FAILED"));
}

Step nextStep(const Attempt& attempt, const Evidence& evidence) {
  using enum Step::Action;
  const Sighting& sighting = *evidence.sighting;
  const bool active = anyActive(evidence.jobs);
  if (attempt.concluded()) {
    return {evidence.listed && !active && !anyActive(evidence.launched) ? Release : Wait};
  }
  if (sighting.finished && !sighting.progress.interrupted) return {Conclude};
  const Job* job = ownJob(attempt, evidence);
  if (!attempt.ending.empty()) {
    if (!evidence.revoked) return {Revoke, attempt.ending};
    // With the claim revoked and nobody holding it, nothing can start any more.
    const bool over =
        sighting.claimant.empty() ||
        (evidence.listed && !active &&
         (attempt.ending == ending::kLost || evidence.settled || endIsCertain(job, sighting)));
    return {over ? Conclude : Wait};
  }
  if (!evidence.wanted) return {Revoke, ending::kUnwanted};
  if (!evidence.listed) return {};
  if (active) {
    return job != nullptr && canNeverStart(*job) && evidence.sameReason
               ? Step{Revoke, ending::kImpossible}
               : Step{};
  }
  // Submitting again is safe even if the first job turns up after all: only one can claim the
  // folder.
  if (attempt.state == state::kSubmitting && evidence.jobs.empty() && sighting.claimant.empty()) {
    return {Submit};
  }
  return evidence.settled || endIsCertain(job, sighting) ? Step{Revoke, ending::kLost} : Step{};
}

}  // namespace

const Job* ownJob(const Attempt& attempt, const Evidence& evidence) {
  const std::string& claimant = evidence.sighting->claimant;
  const auto fitness = [&](const Job& job) {
    return std::tuple(job.id == claimant, !job.ended(), job.id == attempt.job);
  };
  const auto best = std::ranges::max_element(evidence.jobs, {}, fitness);
  return best == evidence.jobs.end() || (!claimant.empty() && best->id != claimant) ? nullptr
                                                                                    : &*best;
}

Step reconcile(const Attempt& attempt, const Evidence& evidence) {
  Step step = nextStep(attempt, evidence);
  Attempt decided = attempt;
  if (!step.ending.empty()) decided.ending = step.ending;
  step.cancel = strayJobs(decided, evidence);
  return step;
}

Failure explainLoss(const Attempt& attempt, const Evidence& evidence, const Failure& fromLog) {
  if (attempt.ending == ending::kImpossible) {
    return {.cause = "bad-config",
            .blame = "recipe",
            .message = "Slurm can never start this job: " + attempt.waiting +
                       "; check the pool's partition, gres, time-limit, account and qos",
            .line = attempt.waiting};
  }
  const Progress& progress = evidence.sighting->progress;
  const Job* job = ownJob(attempt, evidence);
  const std::string state = job == nullptr || job->detached ? "" : job->state;
  Failure failure{.cause = "slurm-abort",
                  .blame = "transient",
                  .message = "Slurm ended the job as " + state,
                  .lines = fromLog.lines,
                  .line = state};
  if (state == "NODE_FAIL" || state == "BOOT_FAIL") {
    failure.blame = "node";
  } else if (state == "OUT_OF_MEMORY") {
    failure.cause = "host-oom";
    failure.blame = "recipe";
  } else if (state == "PREEMPTED" || state == "CANCELLED") {
    if (state == "CANCELLED") failure.message = "the job was cancelled, and not by sweepd";
    if (wasPreempted(fromLog)) failure = fromLog;
  } else if (!progress.failure.cause.empty() && !progress.interrupted) {
    failure = progress.failure;
  } else if (!fromLog.cause.empty() && fromLog.cause != "unknown") {
    // A time limit may hide an earlier cause, and a purged job leaves only its log.
    failure = fromLog;
  } else if (state == "TIMEOUT" || state == "DEADLINE") {
    failure.blame = "recipe";
  } else {
    failure.message = progress.interrupted ? "the agent was told to stop, and not by sweepd"
                                           : "the job vanished without an outcome";
    if (!state.empty()) {
      failure.message = "the job ended as " + state + " (" + job->reason +
                        ") without an outcome; is work-dir visible on the node?";
    }
  }
  failure.advancing =
      failure.cause == "slurm-abort" && failure.blame == "recipe" && progress.advancing;
  return failure;
}

bool cannotHaveItsNode(const std::string& reason) {
  return globMatch("*NotAvail*", reason) || globMatch("*DOWN*", reason) || reason == "NodeDown" ||
         reason == "BadConstraints";
}

bool wasPreempted(const Failure& failure) {
  return failure.cause == "slurm-abort" &&
         (globMatch("*PREEMPT*", failure.line) || globMatch("*REQUEUE*", failure.line));
}

}  // namespace sweepd
