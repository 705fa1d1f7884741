#pragma once

#include "daemon/dispatch/estimates.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Playing a long queue forward takes a while, so its outcome serves for ten times as long as it
/// took.
class RecentEstimate {
 public:
  explicit RecentEstimate(DaemonState& state) : state_(state) {}

  /// One that knows of the sweep.
  std::shared_ptr<const FleetEstimate> with(Database& db, SweepId sweep);

 private:
  DaemonState& state_;
  std::mutex mutex_;
  std::shared_ptr<const FleetEstimate> estimate_;
  SteadyTime staleAt_;
};

}  // namespace sweepd
