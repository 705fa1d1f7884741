#pragma once

#include "store/model/fleet.hpp"
#include "store/model/sweep.hpp"
#include "store/model/usage.hpp"
#include "store/sqlite/database.hpp"

/// Queries on who spent GPU time.
namespace sweepd::store {

struct UsageFilter {
  Time from;
  Time to;  ///< not included
  std::optional<std::string> team;
  std::vector<UsageGroup> groups;
};

struct UsageSum {
  std::map<UsageGroup, std::string> names;
  GpuTimeSplit time;
};

/// The largest first.
std::vector<UsageSum> sumUsage(Database& db, const UsageFilter& filter);
std::vector<RecentUse> recentUse(Database& db, Time since);
double gpuSecondsOfTeam(Database& db, const std::string& team, GpuUse use);

/// The unfinished sweeps that have one.
std::vector<Sweep> sweepsWithBudget(Database& db);
/// Of its ended attempts, and of those that run for it or are held.
GpuTime gpuTimeSoFar(Database& db, const Sweep& sweep, Time now);

}  // namespace sweepd::store
