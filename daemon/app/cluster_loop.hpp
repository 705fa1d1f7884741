#pragma once

#include <optional>
#include <string>

#include "daemon/retention/work_dir.hpp"
#include "daemon/tracking/tracker.hpp"

/// What the two threads of each cluster repeat. Neither class sleeps, so a simulation can drive
/// them.
namespace sweepd {

/// Polls, dispatches and submits.
class ClusterLoop {
 public:
  ClusterLoop(DaemonState& state, const std::string& cluster)
      : state_(state), cluster_(cluster), tracker_(state, cluster) {}

  /// Gives the time until the next turn is due.
  Duration turn();
  /// A wake may mean a cancellation, and the job should not run on until the next regular poll.
  void noteWake();

 private:
  void pollWithin(Duration gap);
  void askForReportIfDue(const Config& config);

  DaemonState& state_;
  std::string cluster_;
  Tracker tracker_;
  SteadyTime lastPollAt_;
  SteadyTime nextPollAt_;
  SteadyTime nextReportAt_;
};

/// Tells when `retention.interval` has passed.
class RetentionTimer {
 public:
  /// Without a last run, one is due at once.
  RetentionTimer(DaemonState& state, std::optional<SteadyTime> lastRunAt)
      : state_(state), lastRunAt_(lastRunAt) {}

  /// True once for each interval.
  bool takeTurn();

 private:
  DaemonState& state_;
  std::optional<SteadyTime> lastRunAt_;
};

/// Keeps the files of ended attempts, and frees the work-dir.
class TidyingLoop {
 public:
  TidyingLoop(DaemonState& state, const std::string& cluster)
      : state_(state),
        cluster_(cluster),
        keeper_(state, cluster),
        timer_(state, state.steadyNow()) {}

  void turn();

 private:
  DaemonState& state_;
  std::string cluster_;
  WorkDirKeeper keeper_;
  RetentionTimer timer_;
};

}  // namespace sweepd
