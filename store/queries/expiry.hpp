#pragma once

#include <set>

#include "store/model/attempt.hpp"
#include "store/sqlite/database.hpp"

/// What retention may delete.
namespace sweepd::store {

/// Ended attempts whose folder is still on the cluster, oldest first.
std::vector<Attempt> attemptsWithFolders(Database& db, const std::string& cluster);
/// Those of them whose files are not kept yet, or that did not fail.
std::vector<AttemptId> attemptsToTidy(Database& db, const std::string& cluster);
/// Attempts whose kept files are older than `before` or push the total past `maxBytes`, oldest
/// first.
std::vector<AttemptId> expiredLogs(Database& db, Time before, int64_t maxBytes);

struct SweepLimits {
  Time endedBefore;
  std::optional<Time> publishedEndedBefore;  ///< without it, published sweeps stay
  int64_t maxCount = 0;
};

/// Never one whose results another sweep reuses, or whose jobs may still exist.
std::vector<SweepId> expiredSweeps(Database& db, const SweepLimits& limits);

/// The frozen revisions that a running sweep or job needs.
std::set<std::string> revisionsInUse(Database& db);
/// Those that a retry of a sweep which ended after `since` would need. A cancelled sweep's commit
/// is left to git.
Strings revisionsForRetries(Database& db, Time since, int64_t most);

/// Roughly when this database came into use.
std::optional<Time> firstAuditedAt(Database& db);

}  // namespace sweepd::store
