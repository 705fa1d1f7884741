#pragma once

#include "api/commands/sweeps.hpp"
#include "api/views/common.hpp"
#include "store/model/forecast.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::views {

Json sweep(Database& db, const Sweep& sweep);
/// A sweep that was planned and not stored.
Json dryRun(const Sweep& sweep, const std::vector<Point>& points, const Estimate& estimate);
/// The answer to a request to reuse.
Json reuse(const Sweep& sweep);
Json recipe(const RecipeSummary& recipe);

}  // namespace sweepd::views
