#pragma once

#include <span>

#include "recipes/tuning/samples.hpp"
#include "store/model/attempt.hpp"
#include "store/model/point.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::views {

struct Run {
  Slot slot;
  Measurement measurement;
};

/// One published row of a point, with every run behind it.
struct PointResult {
  Point point;
  std::vector<Run> runs;  ///< oldest first, and never empty

  /// The median run, or of two in the middle the slower.
  [[nodiscard]] const Measurement& measurement() const;
};

/// Whether runs count that `compare --confirm` added after the sweep was published.
enum class LaterRuns { Included, LeftOut };

/// Of every kind.
std::vector<PointResult> readResults(Database& db, SweepId sweep, LaterRuns later);
std::vector<PointResult> readResults(Database& db, std::span<const PointId> points,
                                     LaterRuns later = LaterRuns::LeftOut);

/// The scores of the sweep's evals that fell below their threshold.
std::vector<PointResult> readFailedEvals(Database& db, SweepId sweep);

/// A figure by which results are charted and compared. More is better.
struct Measure {
  std::string name;
  std::optional<double> value;
};

/// The first ranks its runs.
std::vector<Measure> measuresOf(const Measurement& measurement);
std::optional<double> valueOf(const Measurement& measurement, const std::string& measure);
/// One for each run. Empty unless all are above zero.
tuning::Samples samplesOf(const std::vector<Run>& runs, const std::string& measure);

/// Both are of the same concurrency, or the same score of an eval.
bool isSameRow(const Measurement& a, const Measurement& b);

/// What sets a point apart beyond its topology: an experiment's settings, and its extra fields.
tuning::Settings settingsOf(const Point& point);

}  // namespace sweepd::views
