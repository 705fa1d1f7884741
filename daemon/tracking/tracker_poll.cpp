#include <algorithm>

#include "daemon/tracking/faulty_attempt.hpp"
#include "daemon/tracking/results.hpp"
#include "daemon/tracking/tracker.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

/// A folder may hold a result. Storage that has been away for longer is not worth waiting for.
constexpr Duration kLongestUnreadable = 1h;
/// The point fits its pool, so the partition has shrunk, perhaps only for a repair.
constexpr Duration kLongestPartitionWait = 2h;

Watch watchFor(const Attempt& attempt) {
  const AttemptStatus& status = attempt.status;
  Watch watch{.token = attempt.spec.token,
              .job = status.job,
              .detached = attempt.spec.detached,
              .slotsCollected = status.slotsCollected};
  // No more of its results are wanted.
  if (attempt.isConcluded()) watch.slotsCollected = INT32_MAX;
  if (attempt.launcher() != nullptr && status.startedAt) {
    watch.runnerName = attempt.launcher()->runnerName;
    watch.since = *status.startedAt;
  }
  return watch;
}

PollRequest requestFor(const std::vector<Attempt>& attempts, const Config& config,
                       const std::string& cluster) {
  PollRequest request;
  for (const auto& pool : config.pools) {
    if (pool.cluster == cluster) append(request.runnerNames, pool.runnerNames);
  }
  for (const auto& attempt : attempts) {
    request.watches.push_back(watchFor(attempt));
    // A reload may have taken the name from its pool.
    if (attempt.launcher() != nullptr) {
      request.runnerNames.push_back(attempt.launcher()->runnerName);
    }
  }
  return request;
}

std::vector<Job> jobsLaunchedBy(const Attempt& attempt, const Progress& progress,
                                const std::vector<Job>& listed) {
  std::vector<Job> launched;
  const auto startedAt = progress.startedAt ? progress.startedAt : attempt.status.startedAt;
  if (attempt.launcher() == nullptr || !startedAt) return launched;
  for (const auto& job : listed) {
    if (job.isFromLauncher(attempt.launcher()->runnerName, *startedAt)) launched.push_back(job);
  }
  return launched;
}

}  // namespace

bool Tracker::poll() {
  auto attempts = state_.read([&](Database& db) { return store::liveAttemptsOn(db, cluster_); });
  rememberOnly(attempts);
  hasPolled_ = true;
  PollReply reply = ask(requestFor(attempts, *state_.config(), cluster_));
  std::vector<PolledAttempt> polled = gatherEvidence(std::move(attempts), reply);
  const std::vector<Step> steps = record(polled);
  noteForQuickPolls(polled, steps);

  bool pollsAgain = false;
  std::vector<const PolledAttempt*> toRevoke;
  std::vector<Job> jobsToCancel = findOrphans(reply);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const Attempt& attempt = polled[i].attempt;
    const Evidence& evidence = polled[i].evidence;
    Memory& memory = memories_[attempt.id];
    memory.mayBeSubmitted = step.action == Step::Action::Submit;
    if (step.action == Step::Action::Revoke) toRevoke.push_back(&polled[i]);
    // A failure may have skipped siblings or withdrawn jobs, which are about to start.
    const bool hasJustFailed = step.action == Step::Action::Conclude && evidence.progress().failure;
    if (hasJustFailed || evidence.folder.holdsMoreResults) pollsAgain = true;
    append(jobsToCancel, step.jobsToCancel);
  }
  if (revoke(toRevoke)) pollsAgain = true;
  cancel(jobsToCancel);
  return pollsAgain;
}

void Tracker::rememberOnly(const std::vector<Attempt>& attempts) {
  std::map<AttemptId, Memory> kept;
  for (const auto& attempt : attempts) {
    Memory memory = std::move(memories_[attempt.id]);
    // Until this poll has shown that no job exists.
    memory.mayBeSubmitted = false;
    kept.emplace(attempt.id, std::move(memory));
  }
  memories_ = std::move(kept);
}

PollReply Tracker::ask(const PollRequest& request) {
  PollReply reply;
  reply.listError = call("poll", [&](Site& site) {
    reply = site.poll(request);
    if (reply.listError) throw std::runtime_error(*reply.listError);
  });
  updateHealth(request, reply);
  return reply;
}

void Tracker::updateHealth(const PollRequest& request, const PollReply& reply) {
  ClusterHealth health = state_.health(cluster_);
  const Json about{{"cluster", cluster_}};
  if (reply.listError) {
    if (!health.error && !state_.wakeups().isStopping()) {
      state_.log().warning("the cluster does not answer: " + *reply.listError, about);
    }
    health.error = reply.listError;
    return state_.setHealth(cluster_, std::move(health));
  }

  if (health.error) state_.log().info("the cluster answers again", about);
  health = {.lastGoodPollAt = state_.now(),
            .lastGoodPollOnSteadyClock = state_.steadyNow(),
            .workDirError = reply.workDirError,
            .refusals = health.refusals,
            .report = health.report};
  for (const auto& job : reply.jobs) {
    if (job.isPending() && job.startedAt) health.expectedStarts[job.name] = *job.startedAt;
    for (const auto& name : request.runnerNames) {
      if (!job.hasEnded() && job.isFromLauncher(name)) health.busyRunnerNames.insert(name);
    }
  }
  state_.setHealth(cluster_, std::move(health));
}

std::vector<PolledAttempt> Tracker::gatherEvidence(std::vector<Attempt> attempts,
                                                   PollReply& reply) {
  std::map<std::string, std::vector<Job>> jobsByName;
  for (const auto& job : reply.jobs) jobsByName[job.name].push_back(job);
  const auto config = state_.config();
  const Cluster* cluster = config->cluster(cluster_);

  std::vector<PolledAttempt> all;
  all.reserve(attempts.size());
  for (auto& attempt : attempts) {
    const auto folder = reply.folders.find(attempt.spec.token);
    if (folder == reply.folders.end() || cluster == nullptr) continue;
    // A process on the login node is seen whether or not the scheduler answers.
    const bool needsNoScheduler = attempt.spec.detached && attempt.launcher() == nullptr;
    Evidence evidence{.isListed = !reply.listError || needsNoScheduler,
                      .jobs = std::move(jobsByName[attempt.spec.token]),
                      .folder = std::move(folder->second)};
    evidence.launched = jobsLaunchedBy(attempt, evidence.progress(), reply.jobs);

    PolledAttempt polled{
        .attempt = std::move(attempt), .evidence = std::move(evidence), .clusterNow = reply.clock};
    addMemories(polled, cluster->settleTime);
    polled.judgements = judgeAhead(state_, polled.attempt, polled.evidence.folder);
    if (readLogIfLost(polled)) all.push_back(std::move(polled));
  }
  return all;
}

void Tracker::addMemories(PolledAttempt& polled, Duration settleTime) {
  const Attempt& attempt = polled.attempt;
  Evidence& evidence = polled.evidence;
  Memory& memory = memories_[attempt.id];
  const SteadyTime now = state_.steadyNow();

  const bool hasNewBeat = memory.beat != evidence.progress().beat;
  memory.beat = evidence.progress().beat;
  const bool mayStillRun =
      !attempt.isConcluded() && (!evidence.isListed || evidence.hasActiveJob());
  if (hasNewBeat || mayStillRun) memory.lastSignOfLife = now;
  evidence.isSettled = now - memory.lastSignOfLife >= settleTime;

  if (!evidence.folder.readError) {
    memory.unreadableSince.reset();
  } else if (!memory.unreadableSince) {
    memory.unreadableSince = now;
    state_.log().warning(std::string(kFolderUnreadable) + *evidence.folder.readError,
                         {{"attempt", attempt.id}});
  }
  evidence.isUnreadableForTooLong =
      memory.unreadableSince && now - *memory.unreadableSince >= kLongestUnreadable;

  const Job* job = evidence.ownJob(attempt);
  const std::string reason = job == nullptr ? "" : job->reason;
  evidence.reasonPersists = memory.jobReason == reason;
  if (job == nullptr || !job->awaitsLargerPartition || !memory.lacksNodesSince) {
    memory.lacksNodesSince = now;
  }
  evidence.hasWaitedForPartition =
      now - memory.lacksNodesSince.value_or(now) >= kLongestPartitionWait;
  memory.jobReason = reason;
  evidence.isRevoked = memory.isRevoked;
}

bool Tracker::readLogIfLost(PolledAttempt& polled) {
  const Attempt& attempt = polled.attempt;
  const Evidence& evidence = polled.evidence;
  const bool isLost =
      attempt.status.stopReason == StopReason::Lost && evidence.isRevoked && !evidence.hasVerdict();
  if (!isLost || attempt.isConcluded() || evidence.folder.readError) return true;

  const bool wasRead = callOrWarn("explain", [&](Site& site) {
    polled.fromLog = site.explain(attempt.spec.token, state_.config()->patterns);
  });
  // The log only refines the cause, so it is not waited for beyond `settle-time`.
  return wasRead || evidence.isSettled;
}

std::vector<Step> Tracker::record(std::vector<PolledAttempt>& polled) {
  std::vector<Step> steps(polled.size());
  if (polled.empty()) return steps;
  state_.write([&](Transaction& transaction) {
    for (size_t i = 0; i < polled.size(); ++i) {
      const auto error = transaction.isolated(
          [&] { steps[i] = recordPoll(transaction, state_.metrics(), polled[i]); });
      const AttemptId id = polled[i].attempt.id;
      auto& lastError = memories_[id].lastError;
      if (error && error != lastError) {
        transaction.log(LogLevel::Error, "the attempt cannot be followed: " + *error,
                        {{"attempt", id}});
      }
      lastError = error;
      if (error) steps[i] = recordFault(transaction, polled[i], *error);
    }
  });
  return steps;
}

void Tracker::noteForQuickPolls(const std::vector<PolledAttempt>& polled,
                                const std::vector<Step>& steps) {
  quickPolls_.noteWaitingJobs(
      std::ranges::any_of(polled, &Attempt::isPending, &PolledAttempt::attempt));
  for (size_t i = 0; i < steps.size(); ++i) {
    const Progress& progress = polled[i].evidence.progress();
    if (steps[i].action != Step::Action::Conclude || !progress.startedAt || !progress.endedAt)
      continue;
    quickPolls_.noteEndedJob(elapsed(*progress.startedAt, *progress.endedAt), state_.steadyNow());
  }
}

/// Jobs that a slow submission created after their attempt had ended. A token that we never issued
/// is someone else's.
std::vector<Job> Tracker::findOrphans(const PollReply& reply) {
  return state_.read([&](Database& db) {
    std::vector<Job> orphans;
    for (const auto& job : reply.jobs) {
      const bool isWatched = reply.folders.contains(job.name);
      if (isWatched || job.hasEnded() || job.state == JobState::Completing) continue;
      const auto attempt = store::attemptByToken(db, job.name);
      if (attempt && !attempt->status.live) orphans.push_back(job);
    }
    return orphans;
  });
}

bool Tracker::revoke(const std::vector<const PolledAttempt*>& attempts) {
  Strings tokens;
  for (const auto* polled : attempts) tokens.push_back(polled->attempt.spec.token);
  ErrorsByName errors;
  if (tokens.empty() || !callOrWarn("revoke", [&](Site& site) { errors = site.revoke(tokens); })) {
    return false;
  }

  for (const auto* polled : attempts) {
    const Attempt& attempt = polled->attempt;
    const auto error = errors.find(attempt.spec.token);
    memories_[attempt.id].isRevoked = error == errors.end();
    // An unreadable folder has been logged once already.
    if (error != errors.end() && !polled->evidence.folder.readError) {
      state_.log().warning("revoke failed: " + error->second, {{"attempt", attempt.id}});
    }
  }
  return errors.size() < tokens.size();
}

void Tracker::cancel(const std::vector<Job>& jobs) {
  if (jobs.empty()) return;
  callOrWarn("cancel", [&](Site& site) {
    const ErrorsByName errors = site.cancel(jobs);
    if (errors.empty()) return;
    const auto& [name, error] = *errors.begin();
    throw std::runtime_error(fmt::format("{} of {} jobs are left, such as {}: {}", errors.size(),
                                         jobs.size(), name, error));
  });
}

}  // namespace sweepd
