#include <algorithm>

#include "cluster/jobs/slurm_options.hpp"
#include "daemon/config/user_files.hpp"
#include "daemon/state/stored_submission.hpp"
#include "daemon/tracking/node_verdicts.hpp"
#include "daemon/tracking/tracker.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

/// Time for the job of an unanswered submission to show, before a second one is sent.
constexpr Duration kResubmitDelay = 10s;
constexpr Duration kSubmitTurn = 500ms;

struct StoredJob {
  Attempt attempt;
  std::optional<Submission> submission;  ///< absent when its record is damaged
};

std::optional<StoredJob> readIfStillWanted(Database& db, AttemptId id) {
  Attempt attempt = db.get(id);
  if (attempt.status.stopReason || attempt.isConcluded() || !store::isWanted(db, attempt)) {
    return std::nullopt;
  }
  return StoredJob{std::move(attempt), readSubmission(db, id)};
}

bool mayHaveMadeJob(SubmitResult result) {
  return result == SubmitResult::Unknown || result == SubmitResult::Refused;
}

/// The pool's other jobs would get the same answer.
bool concernsWholePool(SubmitResult result) {
  return result == SubmitResult::TryLater || result == SubmitResult::Unknown;
}

void tellWaitingAttempts(Transaction& transaction, const AttemptSpec& refused,
                         const std::string& error) {
  for (const auto& waiting : store::unsubmittedAttemptsOn(transaction.db(), refused.cluster)) {
    if (waiting.pool != refused.pool) continue;
    Attempt attempt = transaction.db().get(waiting.id);
    if (attempt.status.stopReason) continue;
    AttemptStatus status = attempt.status;
    status.waiting = error;
    transaction.isolated([&] { transaction.followAttempt(attempt, status); });
  }
}

/// The sweep's other jobs would fail too, one at a time, in the way of other sweeps. A newer sweep
/// that has taken this job over sends its own.
void giveUpOnRevision(Transaction& transaction, Attempt& attempt) {
  transaction.stopAttempt(attempt, StopReason::Withdrawn);
  auto sweep = transaction.db().find(attempt.spec.sweep);
  if (sweep && sweep->isActive()) {
    transaction.cancelSweep(*sweep, "its files are no longer kept; submit a new sweep");
  }
}

/// `knownNodes` are the cluster's, where it has refused a node's name.
void recordReceipt(Transaction& transaction, AttemptId id, const Receipt& receipt,
                   const std::optional<Strings>& knownNodes) {
  Attempt attempt = transaction.db().get(id);
  AttemptStatus status = attempt.status;
  status.waiting = unlessEmpty(receipt.error);
  if (receipt.result == SubmitResult::Accepted) {
    status.state = AttemptState::Submitted;
    status.job = receipt.job;
    status.submittedAt = transaction.now();
  }
  transaction.followAttempt(attempt, std::move(status));
  if (concernsWholePool(receipt.result)) {
    tellWaitingAttempts(transaction, attempt.spec, receipt.error);
  }
  if (receipt.result == SubmitResult::RevisionGone) {
    return giveUpOnRevision(transaction, attempt);
  }

  if (receipt.result != SubmitResult::JobRejected && receipt.result != SubmitResult::PoolRejected) {
    return;
  }
  if (knownNodes && forgetUnknownNodes(transaction, attempt, *knownNodes)) {
    return transaction.withdrawPending(attempt.spec.pool);
  }
  if (attempt.spec.probationNode) return giveUpProbation(transaction, attempt);
  if (receipt.result == SubmitResult::JobRejected) {
    return transaction.stopAttempt(attempt, StopReason::Impossible);
  }
  // No recipe is at fault, so the points keep their place in the queue.
  pausePool(transaction, attempt.spec.pool,
            "Slurm refuses its jobs: " + receipt.error + "; check its `exclude`");
}

}  // namespace

bool Tracker::submit() {
  if (!hasPolled_ || state_.health(cluster_).error) return false;
  const SteadyTime turnEnds = state_.steadyNow() + kSubmitTurn;
  auto waiting =
      state_.read([&](Database& db) { return store::unsubmittedAttemptsOn(db, cluster_); });
  forgetIdleRefusals(waiting);
  for (const auto& attempt : inOrderOfSubmission(std::move(waiting))) {
    const Memory& memory = memories_[attempt.id];
    const SteadyTime now = state_.steadyNow();
    if (!memory.mayBeSubmitted || now < memory.submitAfter || now < pauseOf(attempt.pool)) {
      continue;
    }
    if (state_.wakeups().isStopping()) return false;
    if (now > turnEnds) return true;
    submitOne(attempt.id);
  }
  return false;
}

/// Among equal priorities, jobs that were refused come last, and sweeps and pools take turns.
std::vector<store::Unsubmitted> Tracker::inOrderOfSubmission(
    std::vector<store::Unsubmitted> attempts) {
  std::map<std::pair<SweepId, std::string>, int64_t> counted;
  std::map<AttemptId, std::tuple<double, int64_t, int64_t>> ranks;
  for (const auto& attempt : attempts) {
    const int64_t placeInLine = counted[{attempt.sweep, attempt.pool}]++;
    ranks[attempt.id] = {-attempt.priority, memories_[attempt.id].submissions, placeInLine};
  }
  std::ranges::stable_sort(attempts, {},
                           [&](const store::Unsubmitted& attempt) { return ranks.at(attempt.id); });
  return attempts;
}

/// Only a job can show that a pool takes jobs again, so a pool without one is opened.
void Tracker::forgetIdleRefusals(const std::vector<store::Unsubmitted>& waiting) {
  ClusterHealth health = state_.health(cluster_);
  const size_t forgotten = std::erase_if(health.refusals, [&](const auto& refusal) {
    return std::ranges::find(waiting, refusal.first, &store::Unsubmitted::pool) == waiting.end();
  });
  if (forgotten > 0) state_.setHealth(cluster_, std::move(health));
}

SteadyTime& Tracker::pauseOf(const std::string& pool) {
  // A reload may add the cluster's name to the pool's, or take it away.
  const std::string prefix = cluster_ + ".";
  return poolPauses_[pool.starts_with(prefix) ? pool.substr(prefix.size()) : pool];
}

void Tracker::notePoolsAnswer(const std::string& pool, const Receipt& receipt) {
  ClusterHealth health = state_.health(cluster_);
  health.refusals.erase(pool);
  if (concernsWholePool(receipt.result)) {
    health.refusals[pool] = receipt.error;
    pauseOf(pool) = state_.steadyNow() + state_.config()->pollInterval;
  }
  state_.setHealth(cluster_, std::move(health));
}

void Tracker::submitOne(AttemptId id) {
  const auto config = state_.config();
  const Cluster* cluster = config->cluster(cluster_);
  auto unsubmitted = state_.read([&](Database& db) { return readIfStillWanted(db, id); });
  if (!unsubmitted || cluster == nullptr) return;
  if (!unsubmitted->submission) {
    state_.write([&](Transaction& transaction) {
      Attempt attempt = transaction.db().get(id);
      transaction.stopAttempt(attempt, StopReason::Withdrawn);
      transaction.log(LogLevel::Warning,
                      "its stored submission is damaged, so its points are dispatched afresh",
                      {{"attempt", id}});
    });
    return;
  }

  const AttemptSpec& spec = unsubmitted->attempt.spec;
  const Pool* pool = config->pool(spec.pool);
  if (pool != nullptr && !spec.detached) unsubmitted->submission->arch = pool->arch;
  Memory& memory = memories_[id];
  memory.mayBeSubmitted = false;
  ++memory.submissions;
  quickPolls_.noteWaitingJobs(true);
  slurm::dropFromExcluded(unsubmitted->submission->arguments, goneNodes_);
  Receipt receipt = send(std::move(*unsubmitted->submission), *cluster);
  countRefusal(memory, receipt);
  std::optional<Strings> knownNodes;
  if (receipt.result == SubmitResult::PoolRejected) {
    callOrWarn("nodes", [&](Site& site) { knownNodes = site.listNodes(); });
  }
  if (knownNodes && pool != nullptr && noteGoneNodes(*pool, *knownNodes)) {
    receipt.result = SubmitResult::TryLater;
  }
  state_.write(
      [&](Transaction& transaction) { recordReceipt(transaction, id, receipt, knownNodes); });

  const SteadyTime now = state_.steadyNow();
  const Duration delay = mayHaveMadeJob(receipt.result) ? kResubmitDelay : config->pollInterval;
  memory.lastSignOfLife = now;
  memory.submitAfter = now + std::min(delay, cluster->settleTime);
  notePoolsAnswer(spec.pool, receipt);
}

void Tracker::countRefusal(Memory& memory, Receipt& receipt) {
  constexpr int64_t kConvincingRefusals = 3;
  if (receipt.error != memory.lastRefusal) memory.sameRefusals = 0;
  memory.lastRefusal = receipt.error;
  if (receipt.result == SubmitResult::Refused && ++memory.sameRefusals >= kConvincingRefusals) {
    receipt.result = SubmitResult::JobRejected;
  }
}

bool Tracker::noteGoneNodes(const Pool& pool, const Strings& knownNodes) {
  bool foundAny = false;
  for (const auto& node : pool.scheduler.excludedNodes) {
    if (contains(knownNodes, node) || !goneNodes_.insert(node).second) continue;
    state_.log().warning("Slurm does not know this node of the pool's `exclude`, so it is left out",
                         {{"pool", pool.name}, {"node", node}});
    foundAny = true;
  }
  return foundAny;
}

Receipt Tracker::send(Submission submission, const Cluster& cluster) {
  Receipt receipt;
  const auto error = call("submit", [&](Site& site) {
    for (const auto& [variable, file] : cluster.secrets) {
      submission.secrets[variable] = readSecret(file);
    }
    receipt = site.submit(submission);
    if (receipt.result != SubmitResult::Accepted) throw std::runtime_error(receipt.error);
  });
  if (error) {
    receipt.error = *error;
    state_.log().warning("submit failed: " + *error, {{"cluster", cluster_}});
  }
  return receipt;
}

}  // namespace sweepd
