#include "daemon/policy/failures.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxReasonBytes = 600;

std::optional<std::string> firstOf(const Strings& nodes) {
  return nodes.empty() ? std::nullopt : std::optional(nodes.front());
}

Failure impossibleJob(const std::string& reason) {
  return {.cause = Cause::BadConfig,
          .blame = Blame::Recipe,
          .message = "Slurm can never start this job: " + reason +
                     "; check the pool's partition, gres, time-limit, account and qos",
          .line = reason};
}

Failure unreadableFolder(const std::string& error) {
  return {.cause = Cause::SharedStorage,
          .blame = Blame::Transient,
          .message = std::string(kFolderUnreadable) + error,
          .line = error};
}

Failure endedByScheduler(const Job& job, Blame blame) {
  return {.cause = Cause::SlurmAbort,
          .blame = blame,
          .message = "Slurm ended the job as " + job.stateText,
          .line = job.stateText};
}

/// For the ends that need no other evidence.
std::optional<Failure> schedulersVerdict(const Job& job, const std::optional<Failure>& fromLog) {
  if (job.state == JobState::NodeFailed) return endedByScheduler(job, Blame::Node);
  if (job.state == JobState::OutOfMemory) {
    Failure failure = endedByScheduler(job, Blame::Recipe);
    failure.cause = Cause::HostOutOfMemory;
    return failure;
  }
  if (job.state != JobState::Preempted && job.state != JobState::Cancelled) return std::nullopt;

  if (fromLog && wasPreempted(*fromLog)) return fromLog;
  Failure failure = endedByScheduler(job, Blame::Transient);
  if (job.state == JobState::Cancelled) {
    failure.message = "the job was cancelled, and not by sweepd";
  }
  return failure;
}

/// `job` is null for a process on the login node, and for a job that is no longer listed.
Failure causeOfLoss(const Job* job, const Progress& progress,
                    const std::optional<Failure>& fromLog) {
  if (job != nullptr) {
    if (const auto verdict = schedulersVerdict(*job, fromLog)) return *verdict;
  }
  if (progress.failure && !progress.interrupted) return *progress.failure;
  // A time limit may hide an earlier cause, and a purged job leaves only its log.
  if (fromLog && fromLog->cause != Cause::Unknown) return *fromLog;

  if (job == nullptr) {
    const auto* message = progress.interrupted ? "the agent was told to stop, and not by sweepd"
                                               : "the job vanished without an outcome";
    return {.cause = Cause::SlurmAbort, .blame = Blame::Transient, .message = message};
  }
  if (job->state == JobState::TimedOut) return endedByScheduler(*job, Blame::Recipe);
  Failure failure = endedByScheduler(*job, Blame::Transient);
  failure.message =
      fmt::format("the job ended as {} ({}) without an outcome; is work-dir visible on the node?",
                  job->stateText, job->reason);
  return failure;
}

}  // namespace

Failure explainLoss(const Attempt& attempt, const Evidence& evidence,
                    const std::optional<Failure>& fromLog) {
  const Progress& progress = evidence.progress();
  Failure failure;
  if (attempt.status.stopReason == StopReason::Impossible) {
    failure = impossibleJob(attempt.status.waiting.value_or(""));
  } else if (evidence.folder.readError) {
    failure = unreadableFolder(*evidence.folder.readError);
  } else {
    const Job* job = evidence.ownJob(attempt);
    const bool isScheduled = job != nullptr && !job->detached;
    failure = causeOfLoss(isScheduled ? job : nullptr, progress, fromLog);
    if (failure.lines.empty() && fromLog) failure.lines = fromLog->lines;
    const bool ranOutOfTime = failure.cause == Cause::SlurmAbort && failure.blame == Blame::Recipe;
    failure.advancing = ranOutOfTime && progress.advancing;
  }

  if (!failure.node) failure.node = firstOf(attempt.status.nodes);
  for (const auto& phase : progress.phases) {
    if (phase.name != phases::kTeardown) failure.phase = phase.name;
  }
  if (!failure.phase) failure.phase = phases::kQueue;
  return failure;
}

Failure explainInvalidResult(const Failure& judged, const Attempt& attempt,
                             const Progress& progress) {
  if (progress.serverFault) return *progress.serverFault;
  Strings lines = progress.clientLastLines;
  lines.push_back(judged.message);
  return {.cause = judged.cause,
          .blame = judged.blame,
          .message = judged.message,
          .lines = std::move(lines),
          .line = judged.message,
          .phase = phases::kResult,
          .node = firstOf(attempt.status.nodes),
          .scores = judged.scores};
}

Failure explainFailedPrerequisite(Prerequisite::Kind kind, Failure failure) {
  if (kind == Prerequisite::Kind::StorageCheck) {
    return {.cause = Cause::SharedStorage,
            .message = "the weights stayed too slow for `policy.storage-wait`: " + failure.line,
            .lines = failure.lines,
            .line = failure.line,
            .phase = phases::kPreflight};
  }
  const bool isPreflight = kind == Prerequisite::Kind::Preflight;
  const bool logNamesNoCause =
      failure.cause == Cause::Unknown || failure.cause == Cause::RequestsFailed;
  if (logNamesNoCause) {
    failure.cause = isPreflight ? Cause::BadConfig : Cause::ImageImport;
    failure.blame = isPreflight ? Blame::Recipe : Blame::Transient;
  }
  failure.phase = isPreflight ? phases::kPreflight : phases::kImport;
  failure.message =
      (isPreflight ? "the preflight failed: " : "the image import failed: ") + failure.message;
  failure.advancing = false;
  return failure;
}

bool wasPreempted(const Failure& failure) {
  return failure.cause == Cause::SlurmAbort &&
         (mentions(failure.line, "PREEMPT") || mentions(failure.line, "REQUEUE"));
}

std::string describeFailure(const Failure& failure) {
  Strings parts{nameOf(failure.cause)};
  if (!failure.message.empty()) parts.push_back(failure.message);
  if (!mentions(failure.message, failure.line)) parts.push_back(failure.line);
  return std::string(truncateUtf8(join(parts, ": "), kMaxReasonBytes));
}

bool passedShortLimit(const Attempt& attempt, const Evidence& evidence, Time endedAt) {
  const auto& limit = attempt.spec.shortTimeLimit;
  if (!limit) return false;
  const Job* job = evidence.ownJob(attempt);
  if (job != nullptr && job->state == JobState::TimedOut) return true;
  // A job that is still ending, or is no longer listed, does not tell. Slurm counts from before the
  // agent starts, and its signal may reach a server before the agent.
  const Duration margin = evidence.hasVerdict() ? 30s : 5min;
  const bool endedOtherwise = job != nullptr && job->hasEnded();
  return !endedOtherwise &&
         elapsed(attempt.status.startedAt.value_or(endedAt), endedAt) >= *limit - margin;
}

}  // namespace sweepd
