#include "daemon/policy/follow.hpp"

#include <algorithm>

namespace sweepd {
namespace {

void setWaiting(AttemptStatus& status, std::optional<std::string> reason) {
  // The reason that made the job impossible is needed for its failure.
  if (status.stopReason != StopReason::Impossible) status.waiting = std::move(reason);
}

void followJob(AttemptStatus& status, const Job* job, const FolderSnapshot& folder, Time now) {
  const bool wasUnreadable = status.waiting && status.waiting->starts_with(kFolderUnreadable);
  const bool wasUnready = status.waiting && status.waiting->starts_with(kServerNotReady);
  if (wasUnreadable || wasUnready) status.waiting.reset();
  if (job == nullptr && !folder.claimant) return;

  status.job = job == nullptr ? folder.claimant : job->id;
  if (status.state == AttemptState::Submitting) status.state = AttemptState::Submitted;
  if (!status.submittedAt) status.submittedAt = now;
  const bool isPending = job != nullptr && job->isPending();
  setWaiting(status, isPending ? unlessEmpty(job->reason) : std::nullopt);
}

void followLaunchedJobs(AttemptStatus& status, const std::vector<Job>& jobs, int64_t gpusPerNode) {
  int64_t nodesHeld = 0;
  for (const auto& job : jobs) {
    auto known = std::ranges::find(status.launched, job.id, &LaunchedJob::id);
    if (known == status.launched.end()) known = status.launched.insert(known, {job.id});
    // For a job without nodes, a scheduler gives the start that it expects.
    known->startedAt = job.nodes.empty() ? std::nullopt : job.startedAt;

    if (!job.hasEnded()) nodesHeld += job.nodeCount;
    if (job.isPending()) status.waiting = unlessEmpty(job.reason);
    for (const auto& node : job.nodes) {
      if (!contains(status.nodes, node)) status.nodes.push_back(node);
    }
  }
  if (nodesHeld > 1) status.gpus = std::max(status.gpus, nodesHeld * gpusPerNode);
}

/// A launcher holds no GPU until one of its jobs starts.
std::optional<Time> firstTimeOnGpus(const Attempt& attempt) {
  if (attempt.launcher() == nullptr) return attempt.status.startedAt;
  std::optional<Time> first;
  for (const auto& job : attempt.status.launched) {
    if (job.startedAt && (!first || job.startedAt < first)) first = job.startedAt;
  }
  return first;
}

}  // namespace

AttemptStatus statusAfterPoll(const Attempt& attempt, const Evidence& evidence, const Pool* pool,
                              Time now) {
  AttemptStatus status = attempt.status;
  const FolderSnapshot& folder = evidence.folder;
  followJob(status, evidence.ownJob(attempt), folder, now);
  if (folder.readError) setWaiting(status, std::string(kFolderUnreadable) + *folder.readError);
  if (!folder.claimant) return status;

  const bool startedBeforeWithdrawal =
      status.stopReason == StopReason::Withdrawn && !evidence.isRevoked && attempt.isPending();
  if (startedBeforeWithdrawal) status.stopReason.reset();

  const Progress& progress = evidence.progress();
  if (progress.beat == 0) return status;
  status.state = AttemptState::Running;
  status.startedAt = progress.startedAt;
  status.port = progress.port;
  status.ready = progress.ready || progress.measuring;
  status.phases = progress.phases;
  if (attempt.launcher() == nullptr) {
    status.nodes = progress.nodes;
    if (progress.probeAnswer) {
      setWaiting(status, std::string(kServerNotReady) + *progress.probeAnswer);
    }
  } else if (pool != nullptr) {
    followLaunchedJobs(status, evidence.launched, pool->gpusPerNode);
  }
  return status;
}

bool cannotHaveProbationNode(const Attempt& attempt, const Evidence& evidence) {
  if (!attempt.spec.probationNode || attempt.status.stopReason) return false;
  const Job* job = evidence.ownJob(attempt);
  return job != nullptr && job->isPending() && job->namedNodeIsUnavailable &&
         evidence.reasonPersists;
}

Time endTimeOf(const Evidence& evidence, const Pool* pool, Time clusterNow) {
  const Progress& progress = evidence.progress();
  if (progress.endedAt) return *progress.endedAt;
  if (pool == nullptr || !progress.startedAt) return clusterNow;
  // A job that vanished while the daemon was down was not running all that time.
  return std::min(clusterNow, *progress.startedAt + pool->timeLimit);
}

Duration timeOnGpus(const Attempt& attempt) {
  const auto start = firstTimeOnGpus(attempt);
  const auto& end = attempt.status.endedAt;
  return start && end ? elapsed(*start, *end) : Duration::zero();
}

}  // namespace sweepd
