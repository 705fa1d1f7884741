#pragma once

#include "store/model/sweep.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::views {

/// One item for each arm that the sweep searches.
Json searches(Database& db, const Sweep& sweep);

}  // namespace sweepd::views
