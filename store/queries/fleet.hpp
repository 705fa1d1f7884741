#pragma once

#include "store/model/fleet.hpp"
#include "store/sqlite/database.hpp"

/// Queries on holds, quarantines and the running totals.
namespace sweepd::store {

/// Those that drain come first.
std::vector<Hold> holdsInForce(Database& db, Time now);
std::vector<Quarantine> quarantines(Database& db);
std::vector<Quarantine> quarantinesOf(Database& db, const std::string& pool);
std::vector<Strike> strikesOf(Database& db, const std::string& pool, Time since);

double gpuSecondsOf(Database& db, const std::string& pool, GpuUse use);
double reuseRequests(Database& db, ReuseOutcome outcome);

/// By the labels of their metric, which may be those of another release.
struct AttemptTotal {
  std::string outcome;
  std::string cause;
  double count = 0;
};

std::vector<AttemptTotal> attemptTotalsOf(Database& db, const std::string& pool);

/// What the daemon remembered of its pools when it last took up a configuration.
std::optional<std::string> rememberedPools(Database& db);
/// From a backup, and what came after that is not recovered yet.
bool wasJustRestored(Database& db);
/// For a database that remembers none: each pool's cluster at its latest attempt.
std::map<std::string, std::string> clustersByPool(Database& db);

}  // namespace sweepd::store
