#pragma once

#include <array>
#include <mutex>
#include <shared_mutex>

#include "api/commands/sweeps.hpp"
#include "daemon/intake/enrol.hpp"
#include "daemon/intake/planner.hpp"
#include "daemon/intake/staged_sweep.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Takes sweeps in: new ones, reused ones and retried ones. Its calls throw Refusal or InputError.
class Intake {
 public:
  explicit Intake(DaemonState& state);

  /// Deletes what a crash or a full disk left of sweeps that were being stored.
  void discardAbandonedPoints();
  /// A restore reopens sweeps whose frozen revisions retention has deleted since their end.
  void freezeActiveSweepsAgain();

  Submitted submit(const Json& body, const Caller& caller);
  ReuseRequest readReuse(const Json& body);
  Sweep reuse(const Json& body, const Caller& caller);
  /// All that has no result, unless a point is named.
  void retry(SweepId id, std::optional<PointId> point, const Caller& caller);

  std::set<SweepId> confirm(const ExtraRuns& wanted, const Caller& caller);

  /// For retention, which must not delete what a sweep that is being taken in relies on.
  void runExclusively(const std::function<void()>& action);

  SweepPlanner& planner() { return planner_; }

 private:
  Submitted planAndTake(const SweepRequest& request, const Caller& caller, StagedSweep& staged);
  /// Comes before `mutex_`.
  std::unique_lock<std::mutex> takeTurnOf(std::optional<PullNumber> pr);
  std::optional<Sweep> findRepeated(const Caller& caller);
  /// Freezes the revision and stores the sweep. Needs `mutex_`.
  Sweep take(PlannedSweep& planned, const Caller& caller, Succession succession);
  void countReuse(ReuseOutcome outcome);

  DaemonState& state_;
  SweepPlanner planner_;
  /// Held from looking at earlier sweeps until the new one is stored.
  std::mutex mutex_;
  /// A staged sweep has its id before it is stored, so those of one pull request take turns.
  std::array<std::mutex, 61> pullTurns_;
  /// Shared by the submissions that are under way.
  std::shared_mutex staging_;
};

}  // namespace sweepd
