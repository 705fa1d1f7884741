#pragma once

#include "api/commands/fleet.hpp"
#include "api/views/common.hpp"

namespace sweepd::views {

Json point(Database& db, const Point& point, const WaitExplainer& explainWait, Time now);
/// What is known of a point before it is stored.
Json plannedPoint(const Point& point);
Json resultSource(const std::optional<ResultSource>& source);

}  // namespace sweepd::views
