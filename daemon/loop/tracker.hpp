#pragma once

#include "daemon/loop/engine.hpp"
#include "daemon/policy/reconcile.hpp"

namespace sweepd {

/// Follows the attempts of one cluster: looks, commits what it saw, and only then acts. All that it
/// keeps in memory may be lost at any moment, which costs time and nothing else.
class Tracker {
 public:
  Tracker(Engine& engine, std::string cluster) : engine_(engine), cluster_(std::move(cluster)) {}

  /// Lists the cluster's jobs once. True when another poll at once would move something on.
  bool poll();
  /// Hands the cluster the attempts that were committed and never reached it.
  void submit();
  [[nodiscard]] bool idle() const { return memory_.empty(); }

 private:
  struct Memory {
    int64_t beat = -1;
    int64_t lastSignOfLife = 0;
    int64_t submitAfter = 0;
    bool revoked = false;
    bool mayBeSubmitted = true;
    std::string reason;
  };
  struct Case {
    Attempt attempt;
    Evidence evidence;
    std::optional<Failure> fromLog;
  };

  Observation observe(const std::vector<Attempt>& attempts);
  Evidence weigh(const Attempt& attempt, const Observation& seen,
                 const std::multimap<std::string, const Job*>& jobs);
  Step decide(Ledger& ledger, const Case& seen, int64_t clock);
  void follow(Ledger& ledger, Attempt& attempt, const Evidence& evidence);
  void end(Ledger& ledger, Attempt& attempt, const Case& seen, int64_t clock);
  std::vector<Job> orphans(const Observation& seen);
  /// False when the cluster should be given nothing more for now.
  bool submitOne(int64_t attemptId);
  /// Times a command, and logs its failure.
  bool command(const std::string& name, const std::function<void()>& action);

  Engine& engine_;
  std::string cluster_;
  std::map<int64_t, Memory> memory_;
  bool polled_ = false;
  int64_t submitAfter_ = 0;
};

}  // namespace sweepd
