#include "store/queries/usage.hpp"

namespace sweepd::store {

std::vector<UsageSum> sumUsage(Database& db, const UsageFilter& filter) {
  Strings columns;
  for (const UsageGroup group : filter.groups) columns.push_back(nameOf(group));
  const std::string sql = fmt::format(R"(
      SELECT json_array({0}), sum(useful_ms), sum(wasted_ms), sum(saved_ms) FROM usage
      WHERE at >= ?1 AND at < ?2 AND (?3 = '' OR team = ?3)
      GROUP BY {0} ORDER BY sum(useful_ms + wasted_ms) DESC, {0})",
                                      join(columns, ", "));

  std::vector<UsageSum> sums;
  for (const auto& [namesText, useful, wasted, saved] :
       db.rows<std::string, GpuTime, GpuTime, GpuTime>(sql, filter.from, filter.to, filter.team)) {
    const Strings names = Json::parse(namesText);
    UsageSum& sum = sums.emplace_back(UsageSum{.time = {useful, wasted, saved}});
    for (size_t i = 0; i < names.size(); ++i) sum.names[filter.groups[i]] = names[i];
  }
  return sums;
}

std::vector<RecentUse> recentUse(Database& db, Time since) {
  const auto* sql = R"(
      SELECT team, pool, sum(useful_ms + wasted_ms), max(at) FROM usage
      WHERE at > ? AND useful_ms + wasted_ms > 0 GROUP BY team, pool)";
  std::vector<RecentUse> uses;
  for (const auto& [team, pool, time, lastAt] :
       db.rows<TeamName, std::string, GpuTime, Time>(sql, since)) {
    uses.push_back({team, pool, time, lastAt});
  }
  return uses;
}

double gpuSecondsOfTeam(Database& db, const std::string& team, GpuUse use) {
  return db.scalar<double>(
      "SELECT value FROM totals WHERE name = 'team_gpu_seconds' AND outcome = ? AND cause = ?", use,
      team);
}

std::vector<Sweep> sweepsWithBudget(Database& db) {
  return db.select<Sweep>("INDEXED BY sweeps_budget WHERE budget_ms > 0 AND ended_at = 0");
}

GpuTime gpuTimeSoFar(Database& db, const Sweep& sweep, Time now) {
  // A launcher has no GPU until one of its jobs starts.
  const auto running = db.scalar<GpuTime>(R"(
      SELECT total(gpus * max(0, ?2 - iif(runner_name = '', started_at,
                                          (SELECT min(value) FROM json_each(launched) WHERE value > 0))))
      FROM attempts WHERE started_at > 0 AND ended_at = 0 AND id IN (
        SELECT attempt_id FROM points WHERE sweep_id = ?1 AND state IN ('starting', 'running')))",
                                          sweep.id, now);
  const auto held = db.scalar<GpuTime>(R"(
      SELECT total(gpus * max(0, ?2 - ended_at)) FROM attempts INDEXED BY attempts_live
      WHERE live AND held_until > 0 AND sweep_id = ?1)",
                                       sweep.id, now);
  return sweep.status.gpuTime + running + held;
}

}  // namespace sweepd::store
