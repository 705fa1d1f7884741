#pragma once

#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Removes old logs, sweeps and frozen revisions from state-dir. No sweep may be taken in
/// meanwhile.
void expireStateDir(DaemonState& state);

}  // namespace sweepd
