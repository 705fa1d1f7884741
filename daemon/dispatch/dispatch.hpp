#pragma once

#include <set>
#include <string>

#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// One scheduling pass over every pool: commits what `planDispatch` decides, and submits nothing.
/// Gives the clusters that got work.
std::set<std::string> dispatch(DaemonState& state);

}  // namespace sweepd
