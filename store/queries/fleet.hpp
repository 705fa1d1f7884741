#pragma once

#include "store/model/fleet.hpp"
#include "store/sqlite/database.hpp"

/// Queries on holds, quarantines and the running totals.
namespace sweepd::store {

/// Those that drain come first.
std::vector<Hold> holdsInForce(Database& db, Time now);
std::vector<Quarantine> quarantines(Database& db);
std::vector<Quarantine> quarantinesOf(Database& db, const std::string& pool);
std::vector<Strike> strikesOn(Database& db, const std::string& pool, const std::string& node);
/// Those of failures that blame the node, and whose point may still confirm or clear them.
std::vector<Strike> openSuspicions(Database& db);
/// How often the node was quarantined in a row before it came back.
int64_t earlierQuarantines(Database& db, const std::string& pool, const std::string& node);
/// The attempt that found the storage too slow for the model, unless a later one did not.
std::optional<AttemptId> slowLoadOf(Database& db, const std::string& cluster,
                                    const std::string& model);
std::vector<Strike> strikesOf(Database& db, const std::string& pool, Time since);

double gpuSecondsOf(Database& db, const std::string& pool, GpuUse use);
double reuseRequests(Database& db, ReuseOutcome outcome);
double tuningRuns(Database& db, TuningPurpose purpose);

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
