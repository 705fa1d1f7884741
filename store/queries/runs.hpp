#pragma once

#include "store/model/attempt.hpp"
#include "store/model/point.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::store {

// A run is one valid result of a point. A point has several with `repeats`.

/// Oldest first. One may have come only after the point was given up.
std::vector<Slot> runsOf(Database& db, PointId point);
bool hasResult(Database& db, Slot slot);
std::vector<PointId> unfinishedPointsWithAttempts(Database& db);
/// Those of the later points that confirm it.
std::vector<Slot> confirmingRunsOf(Database& db, PointId point);
/// The sweep that is still adding runs to the point.
std::optional<SweepId> sweepConfirming(Database& db, PointId point);

/// The latest runs of any sweep's point with the same arm, concurrency and SKU, oldest first.
std::vector<Slot> runsOfLikePoints(Database& db, const Point& point, int64_t most);
/// The same at any concurrency.
std::vector<Slot> runsOfArm(Database& db, const Arm& arm, int64_t most);

/// The recipe's points that were measured in its latest `sweeps` that are no experiments, oldest
/// first.
std::vector<PointId> measuredPointsOf(Database& db, const std::string& recipe, int64_t sweeps);

}  // namespace sweepd::store
