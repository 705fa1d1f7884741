#pragma once

#include <variant>

#include "api/commands/caller.hpp"
#include "daemon/intake/planner.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Decides `POST /v1/reuse-sweep-run`, and changes nothing. Gives a stored sweep that answers the
/// request already, or else the sweep to store. Throws a Refusal, with the coverage where it is
/// known.
std::variant<Sweep, PlannedSweep> planReuse(DaemonState& state, SweepPlanner& planner,
                                            const ReuseRequest& request, const Caller& caller);

}  // namespace sweepd
