#pragma once

#include "daemon/policy/team_ledger.hpp"
#include "daemon/state/cluster_health.hpp"
#include "store/model/fleet.hpp"
#include "store/model/point.hpp"
#include "store/model/wait.hpp"

namespace sweepd {

/// Behind a job without a time limit, Slurm expects a start in a year.
inline constexpr Duration kBeyondForesight = Days(300);

/// The pools and their jobs at one moment.
struct FleetSnapshot {
  std::vector<Attempt> liveAttempts;
  std::vector<Hold> holds;  ///< those in force, the draining ones first
  std::vector<Quarantine> quarantines;
  std::map<std::string, ClusterHealth> clusters;
  std::vector<Strike> openSuspicions;
  std::map<std::string, PoolCondition> conditions;  ///< by pool, where its scheduler tells
  std::vector<RecentUse> recentUse;
  Time at;

  /// Null when the pool may be given work.
  [[nodiscard]] const Hold* holdOn(const Pool& pool) const;
  [[nodiscard]] std::vector<Quarantine> quarantinesOf(const Pool& pool) const;
  [[nodiscard]] int64_t nodesOutsideQuarantine(const Pool& pool) const;
  /// Of those, as many as the scheduler can give a job.
  [[nodiscard]] int64_t workingNodes(const Pool& pool) const;
  [[nodiscard]] PoolLoad loadOf(const Pool& pool) const;
  /// The scheduler's, for a job that is pending. Only the first may be `kBeyondForesight`.
  [[nodiscard]] std::optional<Time> listedStartOf(const Attempt& attempt) const;
  [[nodiscard]] std::optional<Time> expectedStartOf(const Attempt& attempt) const;
  /// By failed jobs, for debugging.
  [[nodiscard]] int64_t gpusOnHold(const Pool& pool) const;
  [[nodiscard]] Strings obstaclesIn(const Pool& pool) const;
};

/// It is held, or its cluster does not answer or takes no job of it.
std::optional<WaitReason> reasonToClose(const Pool& pool, const FleetSnapshot& fleet);

/// A job of `nodes` nodes would only wait in the pool's scheduler, since too many are drained or
/// down.
bool lacksWorkingNodes(const Pool& pool, int64_t nodes, const FleetSnapshot& fleet);
/// One of the `eligible` pools is open, and has that many working nodes.
bool anyPoolCanRun(const EligiblePools& eligible, int64_t nodes, const FleetSnapshot& fleet,
                   const Config& config);

}  // namespace sweepd
