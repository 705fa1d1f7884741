#pragma once

#include "store/model/queue_head.hpp"
#include "store/queries/run_times.hpp"
#include "store/sqlite/database.hpp"

/// Queries on the points that wait. None that a scheduling pass uses reads the whole queue.
namespace sweepd::store {

/// Each line with its length.
std::map<QueueLine, int64_t> queueLines(Database& db);

/// The line's first point behind `after` that could start: not held or backing off, with no job of
/// its own still ending, and on at most `maxNodes`.
std::optional<QueueHead> nextInLine(Database& db, const QueueLine& line,
                                    std::optional<QueuePosition> after, int64_t maxNodes, Time now);

std::string skuOf(Database& db, const QueueLine& line);
/// One that is cancelled while some of its points are still queued.
std::optional<Sweep> partlyCancelledSweep(Database& db);
/// One whose points are still being skipped or released.
std::optional<SweepId> sweepWithPendingConsequences(Database& db);
bool hasPendingSkips(Database& db, SweepId sweep);
std::optional<Time> oldestQueuedAt(Database& db, const QueueLine& line);
/// One point of the line for each arm and launch, which decide what a point needs of a pool.
std::vector<Point> samplesOf(Database& db, const QueueLine& line);

/// When a point of the sweep was last dispatched to the pool.
std::optional<Time> lastTurn(Database& db, SweepId sweep, const std::string& pool);

/// As much of an unfinished point as a forecast needs.
struct OpenPoint {
  PointId id;
  EligiblePools pools;
  Likeness likeness;
  double priority = 0;
  int64_t gpus = 0;
  int64_t nodes = 1;
  int64_t runsLeft = 1;
  bool sharesServer = false;
  bool heldForCanary = false;
  Time queuedAt;
  std::optional<AttemptId> attempt;  ///< absent while it is queued
};

/// In the order of their ids.
std::vector<OpenPoint> openPointsOf(Database& db, SweepId sweep);

}  // namespace sweepd::store
