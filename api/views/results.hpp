#pragma once

#include "api/views/runs.hpp"

namespace sweepd::views {

struct RowOptions {
  /// Each row also says under `sweepd` which point and curve it belongs to.
  bool annotate = false;
  /// One row for each run, in place of the median.
  bool showsAllRuns = false;
};

/// InferenceX's published rows.
Json results(Database& db, const std::vector<PointResult>& results, const RowOptions& options);

/// The members by which every view of results names a point's curve.
Json curveOf(const Point& point);

}  // namespace sweepd::views
