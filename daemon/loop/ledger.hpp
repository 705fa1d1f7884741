#pragma once

#include <map>
#include <set>

#include "daemon/config.hpp"
#include "store/database.hpp"
#include "store/records.hpp"

namespace sweepd {

/// One transaction. Points change only through it, and `settle` draws the consequences before the
/// commit: canaries, skipped siblings and the sweep's own state.
class Ledger {
 public:
  Ledger(Database& database, const Config& configuration, int64_t time)
      : db(database), config(configuration), now(time) {}

  /// For a change that can release or doom the point's siblings.
  void save(Point& point);
  /// For a step of its job, which concerns no sibling.
  void advance(Point& point, const std::string& state);
  void finish(Point& point, const std::string& state, const std::string& reason);
  void requeue(Point& point, const std::string& reason, int64_t delayMs);
  /// Gives the point the stored result of an attempt's slot.
  void succeed(Point& point, int64_t attemptId, int64_t slot);
  void cancelSweep(Sweep& sweep, const std::string& reason);
  /// Takes back the pool's jobs that have not started, so that their points are dispatched afresh.
  void withdrawPending(const std::string& pool);
  void settle();

  /// Runs once the transaction is committed.
  void afterCommit(std::function<void()> action) { afterCommit_.push_back(std::move(action)); }
  std::vector<std::function<void()>> takeAfterCommit() { return std::move(afterCommit_); }
  void note(const std::string& message, Json ids);

  Database& db;
  const Config& config;
  const int64_t now;

 private:
  void settleSweep(int64_t sweepId, std::set<std::string> arms);
  void gate(const Sweep& sweep, const std::string& arm, int64_t sweepCanary);
  void skipWaiting(int64_t sweepId, const std::string& bucket, const std::string& reason);
  void updateState(Sweep& sweep);

  std::map<int64_t, std::set<std::string>> touchedArms_;
  std::vector<std::function<void()>> afterCommit_;
};

}  // namespace sweepd
