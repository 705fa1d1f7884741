#pragma once

#include "store/model/attempt.hpp"
#include "store/model/fleet.hpp"
#include "store/model/point.hpp"
#include "store/model/usage.hpp"

namespace sweepd {

class Writer;

/// Changes to holds, quarantines and totals, inside one transaction.
class FleetChanges {
 public:
  FleetChanges(Writer& writer, Time now) : writer_(writer), now_(now) {}

  void setHold(const Hold& hold);
  void clearHold(const HoldScope& scope);
  void clearExpiredHolds();

  void addStrike(const Strike& strike);
  void updateStrike(const Strike& strike);
  /// Ends the quarantine, and remembers how long it was until the node has run a benchmark.
  void returnNode(const Quarantine& quarantine);
  void recordSlowWeights(const std::string& cluster, const std::string& model, AttemptId attempt);
  /// Only what a failure before `attempt` recorded.
  void clearSlowWeights(const std::string& cluster, const std::string& model, AttemptId attempt);
  /// Replaces the node's earlier one.
  void setQuarantine(const Quarantine& quarantine);
  /// Forgets the node's strikes and its quarantine.
  void clearNode(const std::string& pool, const std::string& node);
  /// Forgets all strikes, and the quarantines that no operator ordered.
  void clearVerdictsOn(const std::string& pool);

  void recordTurn(SweepId sweep, const std::string& pool);
  void recordRunTime(const PointSpec& point, Duration length, Duration startup);
  /// It also counts for the totals of its pool and its team.
  void recordUsage(Usage usage);
  void countEnded(const Attempt& attempt);
  void countReuseRequest(ReuseOutcome outcome);
  void countTuningRun(TuningPurpose purpose);
  void countDroppedMessage(const std::string& target);
  void countUnpublishedMerge();

  void rememberPools(const std::string& description);
  /// Everything that is stored under the pool's name goes with it.
  void renamePool(const std::string& from, const std::string& to);

  /// Changes nothing that matters, to learn whether the database can be written.
  void probeWrite();

 private:
  void announceHold(const HoldScope& scope, const std::string& state, const Json& reason);
  void announceNode(const std::string& pool, const std::string& node, const std::string& state,
                    const Json& reason);
  void renameInPoints(const std::string& from, const std::string& to);

  Writer& writer_;
  Time now_;
};

}  // namespace sweepd
