#pragma once

#include <vector>

#include "api/commands/fleet.hpp"
#include "daemon/dispatch/plan.hpp"

namespace sweepd {

std::vector<PoolStatus> readPoolStatuses(Database& db, const FleetSnapshot& fleet,
                                         const Config& config);

}  // namespace sweepd
