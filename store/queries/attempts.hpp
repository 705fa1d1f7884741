#pragma once

#include "recipes/results/measurement.hpp"
#include "store/model/attempt.hpp"
#include "store/sqlite/database.hpp"

/// Queries on attempts and their results.
namespace sweepd::store {

struct Unsubmitted {
  AttemptId id;
  SweepId sweep;
  std::string pool;
  double priority = 0;  ///< of its points; a prerequisite comes before any
};

/// Oldest first.
std::vector<Attempt> liveAttempts(Database& db);
std::vector<Attempt> liveAttemptsOn(Database& db, const std::string& cluster);
bool hasPendingAttempt(Database& db);
std::vector<Attempt> heldAttempts(Database& db);
std::vector<Unsubmitted> unsubmittedAttemptsOn(Database& db, const std::string& cluster);
std::optional<Attempt> attemptByToken(Database& db, const std::string& token);
std::optional<Attempt> latestAttemptAt(Database& db, const Prerequisite& prerequisite);
std::vector<Attempt> attemptsOf(Database& db, PointId point);

struct SlottedPoint {
  int64_t slot = 0;
  PointId point;
};

/// Every point that the attempt was ever meant to serve, by slot.
std::vector<SlottedPoint> pointsOf(Database& db, AttemptId attempt);
/// Some point still waits for it.
bool isWanted(Database& db, const Attempt& attempt);
/// One of its attempts has kept its allocation after a failure.
bool hasUsedHold(Database& db, SweepId sweep);

/// What was handed to the cluster, in the form that daemon/dispatch gave it. Null when it is
/// damaged.
Json submissionOf(Database& db, AttemptId attempt);

/// Throws when the slot has none, or it is damaged.
Measurements resultIn(Database& db, Slot slot);
/// Of a point that has a result.
Measurements resultOf(Database& db, const Point& point);

}  // namespace sweepd::store
