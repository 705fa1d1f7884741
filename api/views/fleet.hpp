#pragma once

#include "api/commands/fleet.hpp"
#include "api/views/common.hpp"

namespace sweepd::views {

Json pool(Database& db, const PoolStatus& pool, Time now);
Json quarantine(Database& db, const Quarantine& quarantine, Time now);

}  // namespace sweepd::views
