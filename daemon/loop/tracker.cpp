#include "daemon/loop/tracker.hpp"

#include "api/log.hpp"
#include "daemon/loop/nodes.hpp"
#include "daemon/loop/outcome.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

// Time for the job of an unanswered sbatch to show, before a second one is sent.
constexpr int64_t kResubmitMs = 10'000;

bool wasCalledOff(const Attempt& attempt) {
  return attempt.ending == ending::kUnwanted || attempt.ending == ending::kWithdrawn;
}
bool hasVerdict(const Sighting& sighting) {
  return sighting.finished && !sighting.progress.interrupted;
}

bool wantedBySomePoint(Database& db, const Attempt& attempt) {
  return attempt.chore.empty() ? store::isWanted(db, attempt.id)
                               : !store::pointsAwaiting(db, attempt.chore).empty();
}

void followLaunched(Attempt& attempt, const Evidence& evidence, int64_t gpusPerNode) {
  int64_t nodes = 0;
  for (const auto& job : evidence.launched) {
    attempt.launched[job.id] = job.nodes.empty() ? 0 : job.startedAt;
    if (!job.ended()) nodes += job.nodeCount;
    if (job.pending()) attempt.waiting = job.reason;
    for (const auto& node : job.nodes) {
      if (!contains(attempt.nodes, Json(node))) attempt.nodes.push_back(node);
    }
  }
  if (nodes > 1) attempt.gpus = std::max(attempt.gpus, nodes * gpusPerNode);
}

}  // namespace

bool Tracker::command(const std::string& name, const std::function<void()>& action) {
  const int64_t start = engine_.world.steady();
  bool ok = true;
  try {
    action();
  } catch (const std::exception& error) {
    ok = false;
    if (name != "poll") log::warning(name + " failed: " + error.what(), {{"cluster", cluster_}});
  }
  engine_.metrics.clusterCommand(cluster_, name,
                                 static_cast<double>(engine_.world.steady() - start) / 1000, ok);
  return ok;
}

Observation Tracker::observe(const std::vector<Attempt>& attempts) {
  PollRequest request;
  const auto config = engine_.config();
  for (const auto& pool : config->pools) {
    if (pool.cluster == cluster_) {
      request.runnerNames.insert(request.runnerNames.end(), pool.runnerNames.begin(),
                                 pool.runnerNames.end());
    }
  }
  for (const auto& attempt : attempts) {
    request.watches.push_back({attempt.token, attempt.job, attempt.detached,
                               attempt.concluded() ? INT32_MAX : attempt.slotsCollected,
                               attempt.startedAt > 0 ? attempt.runnerName : "", attempt.startedAt});
    if (!attempt.runnerName.empty()) request.runnerNames.push_back(attempt.runnerName);
  }
  Observation seen;
  command("poll", [&] {
    try {
      seen = engine_.backend(cluster_)->poll(request);
    } catch (const std::exception& error) {
      seen.error = error.what();
    }
    if (!seen.listed) throw std::runtime_error(seen.error);
  });
  ClusterHealth health = engine_.health(cluster_);
  if (!seen.listed && health.error.empty() && !engine_.stopping()) {
    log::warning("the cluster does not answer: " + seen.error, {{"cluster", cluster_}});
  }
  if (seen.listed && !health.error.empty()) {
    log::info("the cluster answers again", {{"cluster", cluster_}});
  }
  health.error = seen.error.empty() ? "no listing" : seen.error;
  if (seen.listed) health = {"", engine_.world.now(), engine_.world.steady()};
  for (const auto& job : seen.jobs) {
    for (const auto& name : request.runnerNames) {
      if (!job.ended() && job.belongsTo(name, 0)) health.busyRunnerNames.insert(name);
    }
  }
  engine_.setHealth(cluster_, std::move(health));
  return seen;
}

Evidence Tracker::weigh(const Attempt& attempt, const Observation& seen,
                        const std::multimap<std::string, const Job*>& jobs) {
  // A process on the login node is seen whether or not the controller answers.
  Evidence evidence{.listed = seen.listed || (attempt.detached && attempt.runnerName.empty()),
                    .sighting = &seen.sightings.at(attempt.token)};
  const Progress& progress = evidence.sighting->progress;
  for (auto [job, end] = jobs.equal_range(attempt.token); job != end; ++job) {
    evidence.jobs.push_back(*job->second);
  }
  if (!attempt.runnerName.empty() && progress.startedAt > 0) {
    std::ranges::copy_if(seen.jobs, std::back_inserter(evidence.launched), [&](const Job& job) {
      return job.belongsTo(attempt.runnerName, progress.startedAt);
    });
  }
  Memory& memory = memory_[attempt.id];
  const int64_t now = engine_.world.steady();
  const bool mayRun = !evidence.listed || !std::ranges::all_of(evidence.jobs, &Job::ended);
  if (std::exchange(memory.beat, progress.beat) != progress.beat ||
      (mayRun && !attempt.concluded())) {
    memory.lastSignOfLife = now;
  }
  evidence.settled = now - memory.lastSignOfLife >= engine_.config()->cluster(cluster_)->settleMs;
  evidence.revoked = memory.revoked;
  const Job* job = ownJob(attempt, evidence);
  const std::string reason = job == nullptr ? "" : job->reason;
  evidence.sameReason = std::exchange(memory.reason, reason) == reason;
  return evidence;
}

bool Tracker::poll() {
  const auto attempts =
      engine_.readers.read([&](Database& db) { return store::liveAttempts(db, cluster_); });
  std::map<int64_t, Memory> remembered;
  for (const auto& attempt : attempts) {
    Memory& memory = remembered[attempt.id] = memory_[attempt.id];
    // Until this poll has shown that no job exists.
    memory.mayBeSubmitted = false;
  }
  memory_ = std::move(remembered);
  polled_ = true;
  const Observation seen = observe(attempts);

  std::multimap<std::string, const Job*> jobs;
  for (const auto& job : seen.jobs) jobs.emplace(job.name, &job);
  std::vector<Case> cases;
  for (const auto& attempt : attempts) {
    if (!seen.sightings.contains(attempt.token)) continue;
    Case& next = cases.emplace_back(Case{attempt, weigh(attempt, seen, jobs)});
    if (attempt.ending != ending::kLost || !next.evidence.revoked || attempt.concluded() ||
        hasVerdict(*next.evidence.sighting)) {
      continue;
    }
    command("explain", [&] {
      next.fromLog = engine_.backend(cluster_)->explain(attempt.token, engine_.config()->patterns);
    });
  }

  std::vector<Step> steps;
  if (!cases.empty()) {
    engine_.write([&](Ledger& ledger) {
      for (const auto& one : cases) steps.push_back(decide(ledger, one, seen.clock));
    });
  }

  bool hurry = false;
  std::vector<Job> doomed = orphans(seen);
  for (size_t i = 0; i < steps.size(); ++i) {
    const Attempt& attempt = cases[i].attempt;
    Memory& memory = memory_[attempt.id];
    memory.mayBeSubmitted = steps[i].action == Step::Action::Submit;
    if (steps[i].action == Step::Action::Revoke) {
      memory.revoked = command("revoke", [&] { engine_.backend(cluster_)->revoke(attempt.token); });
      hurry = hurry || memory.revoked;
    }
    // A failure may have skipped siblings or withdrawn jobs, which are about to start.
    hurry = hurry || (steps[i].action == Step::Action::Conclude &&
                      !cases[i].evidence.sighting->progress.failure.cause.empty());
    // Pending jobs go first: cancelling a running one would start them.
    for (const auto& job : steps[i].cancel) {
      doomed.insert(job.pending() ? doomed.begin() : doomed.end(), job);
    }
  }
  for (const auto& job : doomed) {
    if (!command("cancel", [&] { engine_.backend(cluster_)->cancel(job); })) break;
  }
  return hurry;
}

Step Tracker::decide(Ledger& ledger, const Case& seen, int64_t clock) {
  const auto stored = ledger.db.get<Attempt>(seen.attempt.id);
  Attempt attempt = stored;
  Evidence evidence = seen.evidence;
  if (!attempt.concluded()) {
    evidence.wanted = wantedBySomePoint(ledger.db, attempt);
    follow(ledger, attempt, evidence);
    // The last result waits for the teardown, so that a finished sweep has nothing left running.
    collectResults(ledger, attempt, *evidence.sighting, attempt.slots - 1);
  }
  Step step = reconcile(attempt, evidence);
  if (step.action == Step::Action::Revoke) attempt.ending = step.ending;
  if (step.action == Step::Action::Conclude) end(ledger, attempt, seen, clock);
  if (attempt.concluded() && reconcile(attempt, evidence).action == Step::Action::Release) {
    attempt.live = false;
  }
  if (attempt != stored) ledger.db.save(attempt);
  return step;
}

void Tracker::follow(Ledger& ledger, Attempt& attempt, const Evidence& evidence) {
  const Sighting& sighting = *evidence.sighting;
  const Progress& progress = sighting.progress;
  const Job* job = ownJob(attempt, evidence);
  if (job != nullptr || !sighting.claimant.empty()) {
    attempt.job = job == nullptr ? sighting.claimant : job->id;
    if (attempt.state == state::kSubmitting) attempt.state = state::kSubmitted;
    if (attempt.submittedAt == 0) attempt.submittedAt = ledger.now;
    if (attempt.ending != ending::kImpossible) {
      attempt.waiting = job != nullptr && job->pending() ? job->reason : "";
    }
  }
  if (!attempt.probation.empty() && attempt.ending.empty() && cannotHaveItsNode(attempt.waiting) &&
      evidence.sameReason) {
    attempt.ending = ending::kWithdrawn;
    quarantineNode(ledger, attempt.pool, attempt.probation,
                   "Slurm does not offer it: " + attempt.waiting);
  }
  if (sighting.claimant.empty()) return;
  // It started before it could be taken back.
  if (attempt.ending == ending::kWithdrawn && !evidence.revoked &&
      attempt.state != state::kRunning) {
    attempt.ending.clear();
  }
  if (progress.beat == 0) return;

  const bool starts = std::exchange(attempt.state, state::kRunning) != state::kRunning;
  const bool changes = starts || attempt.phases.size() != progress.phases.size() ||
                       attempt.ready != (progress.ready || progress.measuring);
  attempt.startedAt = progress.startedAt;
  attempt.port = progress.port;
  attempt.ready = progress.ready || progress.measuring;
  attempt.phases = progress.phases;
  if (attempt.runnerName.empty()) {
    attempt.nodes = progress.nodes;
  } else if (const Pool* pool = ledger.config.pool(attempt.pool)) {
    followLaunched(attempt, evidence, pool->gpusPerNode);
  }
  for (auto& [slot, point] :
       changes ? pointsServedBy(ledger.db, attempt) : std::vector<std::pair<int64_t, Point>>{}) {
    if (!point.dispatched()) continue;
    if (starts) {
      ledger.afterCommit([this, attempt, wait = attempt.startedAt - point.queuedAt] {
        engine_.metrics.queueWait(attempt, static_cast<double>(std::max<int64_t>(0, wait)) / 1000);
      });
    }
    if (progress.ready && !std::exchange(point.wasReady, true)) ledger.save(point);
    ledger.advance(point, attempt.ready ? state::kRunning : state::kStarting);
  }
}

void Tracker::end(Ledger& ledger, Attempt& attempt, const Case& seen, int64_t clock) {
  const Sighting& sighting = *seen.evidence.sighting;
  const Progress& progress = sighting.progress;
  collectResults(ledger, attempt, sighting, attempt.slots);
  Failure failure;
  if (hasVerdict(sighting)) {
    failure = progress.failure;
    attempt.ending.clear();
  } else if (!wasCalledOff(attempt)) {
    failure = explainLoss(attempt, seen.evidence, seen.fromLog.value_or(Failure{}));
    const Job* job = ownJob(attempt, seen.evidence);
    if (attempt.nodes.empty() && job != nullptr) attempt.nodes = job->nodes;
    if (failure.node.empty() && !attempt.nodes.empty()) failure.node = attempt.nodes[0];
    for (const auto& phase : progress.phases) {
      if (phase.name != "teardown") failure.phase = phase.name;
    }
    if (failure.phase.empty()) failure.phase = "queue";
  }
  int64_t endedAt = progress.endedAt > 0 ? progress.endedAt : clock;
  // A job that vanished while the daemon was down was not running all that time.
  if (const Pool* pool = ledger.config.pool(attempt.pool);
      pool != nullptr && progress.endedAt == 0 && progress.startedAt > 0) {
    endedAt = std::min(endedAt, progress.startedAt + pool->timeLimitMs);
  }
  conclude(ledger, attempt, failure, endedAt);
  if (!attempt.chore.empty()) return;
  ledger.afterCommit([this, attempt, phases = progress.phases] {
    for (size_t i = 0; i < phases.size(); ++i) {
      const int64_t until = i + 1 < phases.size() ? phases[i + 1].at : attempt.endedAt;
      engine_.metrics.phase(attempt, phases[i].name,
                            static_cast<double>(std::max<int64_t>(0, until - phases[i].at)) / 1000);
    }
  });
}

/// Jobs that a slow sbatch created after their attempt had ended. A token that we never issued is
/// someone else's.
std::vector<Job> Tracker::orphans(const Observation& seen) {
  return engine_.readers.read([&](Database& db) {
    std::vector<Job> found;
    for (const auto& job : seen.jobs) {
      if (job.ended() || job.state == "COMPLETING" || seen.sightings.contains(job.name)) continue;
      if (const auto attempt = store::attemptByToken(db, job.name); attempt && !attempt->live) {
        found.push_back(job);
      }
    }
    return found;
  });
}

void Tracker::submit() {
  if (!polled_ || engine_.world.steady() < submitAfter_ ||
      !engine_.health(cluster_).error.empty()) {
    return;
  }
  for (const int64_t id : engine_.readers.read(
           [&](Database& db) { return store::unsubmittedAttempts(db, cluster_); })) {
    // An attempt that no poll has watched was committed by this process, and so has no job yet.
    const Memory& memory = memory_[id];
    if (!memory.mayBeSubmitted || engine_.world.steady() < memory.submitAfter) continue;
    if (engine_.stopping() || !submitOne(id)) return;
  }
}

bool Tracker::submitOne(int64_t attemptId) {
  const auto config = engine_.config();
  const auto [attempt, submission] = engine_.readers.read([&](Database& db) {
    const auto current = db.get<Attempt>(attemptId);
    return std::pair(current, current.ending.empty() && wantedBySomePoint(db, current)
                                  ? store::submissionOf(db, attemptId)
                                  : Json());
  });
  const Cluster* cluster = config->cluster(cluster_);
  if (submission.is_null() || cluster == nullptr) return true;
  const Pool* pool = config->pool(attempt.pool);
  const std::string arch = attempt.detached || pool == nullptr ? "" : pool->arch;
  Memory& memory = memory_[attemptId];
  memory.mayBeSubmitted = false;
  Receipt receipt;
  command("submit", [&, stored = &submission] {
    try {
      Submission job = *stored;
      for (const auto& [name, file] : cluster->secrets) job.secrets[name] = readSecret(file);
      receipt = engine_.backend(cluster_)->submit(std::move(job), arch);
    } catch (const std::exception& error) {
      receipt.error = error.what();
    }
    if (receipt.acceptance != Acceptance::Accepted) throw std::runtime_error(receipt.error);
  });
  engine_.write([&](Ledger& ledger) {
    auto current = ledger.db.get<Attempt>(attemptId);
    current.waiting = receipt.error;
    if (receipt.acceptance == Acceptance::Accepted) {
      current.state = state::kSubmitted;
      current.job = receipt.job;
      current.submittedAt = ledger.now;
    } else if (receipt.acceptance == Acceptance::Rejected && !current.probation.empty()) {
      current.ending = ending::kWithdrawn;
      quarantineNode(ledger, current.pool, current.probation,
                     "Slurm does not offer it: " + receipt.error);
    } else if (receipt.acceptance == Acceptance::Rejected) {
      current.ending = ending::kImpossible;
    }
    ledger.db.save(current);
  });
  const int64_t now = engine_.world.steady();
  memory.lastSignOfLife = now;
  memory.submitAfter =
      now + std::min(cluster->settleMs,
                     receipt.acceptance == Acceptance::Unknown ? kResubmitMs : 2 * config->pollMs);
  if (receipt.acceptance == Acceptance::Accepted || receipt.acceptance == Acceptance::Rejected) {
    return true;
  }
  // The next poll comes first. It then tries the others, so one pool's trouble holds up no other.
  submitAfter_ = now + config->pollMs / 2;
  return false;
}

}  // namespace sweepd
