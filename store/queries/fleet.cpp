#include "store/queries/fleet.hpp"

namespace sweepd::store {

std::vector<Hold> holdsInForce(Database& db, Time now) {
  return db.select<Hold>("WHERE until = 0 OR until > ? ORDER BY mode", now);
}

std::vector<Quarantine> quarantines(Database& db) { return db.select<Quarantine>("ORDER BY id"); }

std::vector<Quarantine> quarantinesOf(Database& db, const std::string& pool) {
  return db.select<Quarantine>("WHERE pool = ? ORDER BY id", pool);
}

std::vector<Strike> strikesOf(Database& db, const std::string& pool, Time since) {
  return db.select<Strike>("WHERE pool = ? AND at > ? ORDER BY id", pool, since);
}

std::vector<Strike> strikesOn(Database& db, const std::string& pool, const std::string& node) {
  return db.select<Strike>("WHERE pool = ? AND node = ? ORDER BY id", pool, node);
}

std::vector<Strike> openSuspicions(Database& db) {
  return db.select<Strike>(R"(
      WHERE proof = 'suspect' AND blame = 'node'
        AND EXISTS (SELECT 1 FROM points WHERE points.id = point_id AND ended_at = 0))");
}

int64_t earlierQuarantines(Database& db, const std::string& pool, const std::string& node) {
  return db.scalar<int64_t>("SELECT level FROM returned_nodes WHERE pool = ? AND node = ?", pool,
                            node);
}

std::optional<AttemptId> slowLoadOf(Database& db, const std::string& cluster,
                                    const std::string& model) {
  return db.scalar<std::optional<AttemptId>>(
      "SELECT attempt_id FROM slow_weights WHERE cluster = ? AND model = ?", cluster, model);
}

double gpuSecondsOf(Database& db, const std::string& pool, GpuUse use) {
  return db.scalar<double>(
      "SELECT value FROM totals WHERE name = 'gpu_seconds' AND pool = ? AND outcome = ?", pool,
      use);
}

double reuseRequests(Database& db, ReuseOutcome outcome) {
  return db.scalar<double>("SELECT value FROM totals WHERE name = 'reuse_requests' AND outcome = ?",
                           outcome);
}

double tuningRuns(Database& db, TuningPurpose purpose) {
  return db.scalar<double>("SELECT value FROM totals WHERE name = 'tuning_runs' AND outcome = ?",
                           purpose);
}

std::vector<AttemptTotal> attemptTotalsOf(Database& db, const std::string& pool) {
  const auto* sql = "SELECT outcome, cause, value FROM totals WHERE name = 'attempts' AND pool = ?";
  std::vector<AttemptTotal> totals;
  for (const auto& [outcome, cause, count] : db.rows<std::string, std::string, double>(sql, pool)) {
    totals.push_back({outcome, cause, count});
  }
  return totals;
}

std::optional<std::string> rememberedPools(Database& db) {
  return db.scalar<std::optional<std::string>>("SELECT value FROM settings WHERE name = 'pools'");
}

bool wasJustRestored(Database& db) {
  return db.scalar<bool>("SELECT 1 FROM settings WHERE name = 'restored'");
}

std::map<std::string, std::string> clustersByPool(Database& db) {
  const auto* sql = "SELECT pool, cluster, max(id) FROM attempts GROUP BY pool";
  std::map<std::string, std::string> clusters;
  for (const auto& [pool, cluster] : db.rows<std::string, std::string>(sql)) {
    clusters[pool] = cluster;
  }
  return clusters;
}

}  // namespace sweepd::store
