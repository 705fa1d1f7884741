#pragma once

#include <set>

#include "store/database.hpp"
#include "store/records.hpp"

/// What retention may delete.
namespace sweepd::store {

/// Ended attempts whose folder is still on the cluster, oldest first.
std::vector<Attempt> attemptsWithFolders(Database& db, const std::string& cluster);
/// Those of them that need nothing more: their files are not kept yet, or they did not fail.
std::vector<Attempt> attemptsToTidy(Database& db, const std::string& cluster);
/// Attempts whose kept files are older than `before` or push the total past `maxBytes`, oldest
/// first.
std::vector<Attempt> expiredLogs(Database& db, int64_t before, int64_t maxBytes);

/// Ended sweeps older than `before` (published ones: `publishedBefore`) or beyond the newest
/// `maxCount`. Never one whose results another sweep reuses, or whose jobs may still exist.
std::vector<int64_t> expiredSweeps(Database& db, int64_t before, int64_t publishedBefore,
                                   int64_t maxCount);
/// Gives the ids of the attempts that went with it.
std::vector<int64_t> deleteSweep(Database& db, int64_t sweepId);
/// Old events, kept replies, deliveries, strikes and audit entries.
void deleteOldRecords(Database& db, int64_t now);

/// The frozen revisions that a running sweep or job needs, or that one ended after `since` may need
/// for a retry.
std::set<std::string> revisionsInUse(Database& db, int64_t since);

}  // namespace sweepd::store
