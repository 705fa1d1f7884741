#pragma once

#include "store/database.hpp"
#include "store/records.hpp"

/// The queue, the pools' holds and quarantines, and the running totals.
namespace sweepd::store {

/// The queued points of one sweep that the same pools may run.
struct Lane {
  int64_t sweepId = 0;
  std::string pools;
  int64_t queued = 0;
};
std::vector<Lane> queuedLanes(Database& db);
/// The lane's next point: not held or backing off, with no job of its own still ending, and on at
/// most `maxNodes`.
std::optional<Point> headOf(Database& db, const Lane& lane, int64_t now, int64_t maxNodes);
int64_t oldestQueuedAt(Database& db, const Lane& lane);
/// How many of the lane's released points come before `point` by priority, then age.
int64_t countAhead(Database& db, const Lane& lane, const Point& point);
int64_t lastTurn(Database& db, int64_t sweepId, const std::string& pool);
void recordTurn(Database& db, int64_t sweepId, const std::string& pool, int64_t now);

void recordDuration(Database& db, const Point& point, int64_t ms);
/// The unfinished points of a sweep in one lane, by earlier durations of their recipes.
struct Backlog {
  std::string pools;
  int64_t unknown = 0;
  double gpuMs = 0;
  int64_t longestMs = 0;
};
std::vector<Backlog> backlogOf(Database& db, int64_t sweepId, int64_t now);

/// The hold in force on a pool, its own or its cluster's.
std::optional<Hold> holdOn(Database& db, const std::string& cluster, const std::string& pool,
                           int64_t now);
void setHold(Database& db, Hold hold);
void clearHold(Database& db, const std::string& scope);

/// For all pools when `pool` is empty.
std::vector<Quarantine> quarantinesOf(Database& db, const std::string& pool);
std::vector<Strike> strikesOf(Database& db, const std::string& pool, int64_t since);
/// Forgets the node's strikes and its quarantine. An empty `node` means all of the pool's.
void clearNode(Database& db, const std::string& pool, const std::string& node);

struct Total {
  std::string name;
  std::string pool;
  std::string outcome;
  std::string cause;
  double value = 0;
};
void addToTotal(Database& db, const Total& amount);
std::vector<Total> totals(Database& db);
int64_t countSweeps(Database& db, const std::string& state);

std::string setting(Database& db, const std::string& name);
void setSetting(Database& db, const std::string& name, const std::string& value);

}  // namespace sweepd::store
