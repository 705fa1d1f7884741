#pragma once

#include "api/commands/caller.hpp"
#include "daemon/config/config.hpp"
#include "store/model/point.hpp"

/// What a team may ask for. Without `teams` in the configuration, nothing here refuses.
namespace sweepd {

TeamName teamOf(const Caller& caller, const Config& config);

/// Throws a Refusal unless the sweep is of the caller's team. `verb` is what was asked, such as
/// `cancel`.
void requireOwnTeam(const Sweep& sweep, const Caller& caller, const Config& config,
                    const std::string& verb);

/// Throws a Refusal for a priority above the team's highest, and for a team that the configuration
/// no longer has.
void requireAllowed(std::optional<double> priority, const Caller& caller, const Config& config);

/// Lowers priorities to the team's highest. Throws InputError for a point that its limits would
/// never let run.
void fitToTeam(std::vector<Point>& points, const TeamName& team, const Config& config);

}  // namespace sweepd
