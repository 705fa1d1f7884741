#pragma once

#include "store/model/sweep.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::views {

/// For each point of a grid, its variants by falling throughput.
Json variants(Database& db, SweepId sweep);

}  // namespace sweepd::views
