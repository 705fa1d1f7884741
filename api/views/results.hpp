#pragma once

#include <vector>

#include <span>
#include "api/views/common.hpp"
#include "recipes/results/measurement.hpp"
#include "store/model/point.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::views {

/// One published row, with its point.
struct PointResult {
  Point point;
  Measurement measurement;
};

/// Of every kind, unless one is named.
std::vector<PointResult> readResults(Database& db, SweepId sweep,
                                     std::optional<PointKind> kind = std::nullopt);
std::vector<PointResult> readResults(Database& db, std::span<const PointId> points);

/// A figure by which results are charted and compared. More is better.
struct Measure {
  std::string name;
  std::optional<double> value;
};

std::vector<Measure> measuresOf(const Measurement& measurement);

/// InferenceX's published rows. With `annotate`, each also says under `sweepd` which point and
/// curve it belongs to.
Json results(const std::vector<PointResult>& results, bool annotate);

}  // namespace sweepd::views
