#pragma once

#include "store/model/queue_head.hpp"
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
std::optional<Time> oldestQueuedAt(Database& db, const QueueLine& line);
/// How many of the line's released points come before the position.
int64_t countAhead(Database& db, const QueueLine& line, QueuePosition position);
/// One point of the line for each arm and launch, which decide what a point needs of a pool.
std::vector<Point> samplesOf(Database& db, const QueueLine& line);

/// When a point of the sweep was last dispatched to the pool.
std::optional<Time> lastTurn(Database& db, SweepId sweep, const std::string& pool);

/// What is left of a sweep's unfinished points for the same pools, by earlier runs of their
/// recipes.
struct Backlog {
  EligiblePools pools;
  int64_t pointsWithoutHistory = 0;
  GpuTime gpuTime{};
  Duration longest{};
};

std::vector<Backlog> backlogOf(Database& db, SweepId sweep, Time now);

}  // namespace sweepd::store
