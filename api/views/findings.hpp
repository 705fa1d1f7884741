#pragma once

#include "api/views/comparison.hpp"

namespace sweepd::views {

Json comparison(Database& db, const Comparison& comparison);
Json interval(const std::optional<tuning::Interval>& interval);

}  // namespace sweepd::views
