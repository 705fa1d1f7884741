#pragma once

#include "daemon/state/daemon_state.hpp"

/// Changes to all of a large sweep. Each takes many short transactions, so that no other write
/// waits for long.
namespace sweepd {

/// Cancels, skips and releases the points that earlier transactions have left for later.
void finishBatches(DaemonState& state);
void setPriorityInBatches(DaemonState& state, SweepId sweep, double priority);
void discardStaged(DaemonState& state, SweepId sweep);

}  // namespace sweepd
