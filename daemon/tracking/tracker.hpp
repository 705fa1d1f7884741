#pragma once

#include <functional>
#include <map>

#include "cluster/site/site.hpp"
#include "daemon/policy/quick_polls.hpp"
#include "daemon/state/daemon_state.hpp"
#include "daemon/tracking/polled_attempt.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {

/// Follows the attempts of one cluster: looks, commits what it saw, and only then acts. All that it
/// keeps in memory may be lost at any moment, which costs time and nothing else.
class Tracker {
 public:
  Tracker(DaemonState& state, std::string cluster) : state_(state), cluster_(std::move(cluster)) {}

  /// Lists the cluster's jobs once. True when another poll at once would move something on.
  bool poll();
  /// Hands the cluster the attempts that were committed and never reached it. It stops after a
  /// short while, so that polls and cancels get their turn, and is then true.
  bool submit();
  /// Asks the scheduler for the state of its nodes.
  void askForReport();
  [[nodiscard]] bool isIdle() const { return memories_.empty(); }
  [[nodiscard]] const QuickPolls& quickPolls() const { return quickPolls_; }

 private:
  /// Of one live attempt.
  struct Memory {
    std::optional<int64_t> beat;
    SteadyTime lastSignOfLife;
    std::optional<SteadyTime> unreadableSince;
    std::string jobReason;
    std::optional<SteadyTime> lacksNodesSince;
    std::string lastRefusal;
    int64_t sameRefusals = 0;
    int64_t submissions = 0;
    bool isRevoked = false;
    /// One that no poll has watched was committed by this process, and so has no job yet.
    bool mayBeSubmitted = true;
    SteadyTime submitAfter;
    std::optional<std::string> lastError;
  };

  // In tracker_poll.cpp.
  void rememberOnly(const std::vector<Attempt>& attempts);
  PollReply ask(const PollRequest& request);
  void updateHealth(const PollRequest& request, const PollReply& reply);
  std::vector<PolledAttempt> gatherEvidence(std::vector<Attempt> attempts, PollReply& reply);
  void addMemories(PolledAttempt& polled, Duration settleTime);
  /// False when the log cannot be read now, and the attempt has to wait for a later poll.
  bool readLogIfLost(PolledAttempt& polled);
  std::vector<Step> record(std::vector<PolledAttempt>& polled);
  void noteForQuickPolls(const std::vector<PolledAttempt>& polled, const std::vector<Step>& steps);
  std::vector<Job> findOrphans(const PollReply& reply);
  /// True when it revoked any.
  bool revoke(const std::vector<const PolledAttempt*>& attempts);
  void cancel(const std::vector<Job>& jobs);

  // In tracker_submit.cpp.
  std::vector<store::Unsubmitted> inOrderOfSubmission(std::vector<store::Unsubmitted> attempts);
  void submitOne(AttemptId id);
  /// Holds back the pool's other jobs after a refusal that they would meet too.
  void notePoolsAnswer(const std::string& pool, const Receipt& receipt);
  SteadyTime& pauseOf(const std::string& pool);
  void forgetIdleRefusals(const std::vector<store::Unsubmitted>& waiting);
  /// The same refusal again and again, with no job in between, is final.
  static void countRefusal(Memory& memory, Receipt& receipt);
  /// True when the pool excludes a node that was not yet known to be gone.
  bool noteGoneNodes(const Pool& pool, const Strings& knownNodes);
  Receipt send(Submission submission, const Cluster& cluster);

  /// Times a call to the cluster, and gives its error.
  std::optional<std::string> call(const std::string& name,
                                  const std::function<void(Site&)>& action);
  /// Also logs the error. True when there was none.
  bool callOrWarn(const std::string& name, const std::function<void(Site&)>& action);

  DaemonState& state_;
  std::string cluster_;
  std::map<AttemptId, Memory> memories_;
  /// Excluded by some pool, and unknown to Slurm, which refuses a job that names one.
  std::set<std::string> goneNodes_;
  bool hasPolled_ = false;
  QuickPolls quickPolls_;
  std::map<std::string, SteadyTime> poolPauses_;
};

}  // namespace sweepd
