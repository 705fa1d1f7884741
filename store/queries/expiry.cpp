#include "store/queries/expiry.hpp"

namespace sweepd::store {

std::vector<Attempt> attemptsWithFolders(Database& db, const std::string& cluster) {
  return db.select<Attempt>("WHERE cluster = ? AND NOT live AND NOT folder_gone ORDER BY ended_at",
                            cluster);
}

std::vector<AttemptId> attemptsToTidy(Database& db, const std::string& cluster) {
  return db.column<AttemptId>(R"(
      SELECT id FROM attempts
      WHERE cluster = ? AND NOT live AND NOT folder_gone
        AND (kept_bytes < 0 OR state != 'failed'))",
                              cluster);
}

std::vector<AttemptId> expiredLogs(Database& db, Time before, int64_t maxBytes) {
  return db.column<AttemptId>(R"(
      SELECT id FROM (
        SELECT id, ended_at, sum(kept_bytes) OVER (ORDER BY ended_at DESC) AS with_newer
        FROM attempts WHERE kept_bytes > 0)
      WHERE ended_at < ? OR with_newer > ?
      ORDER BY ended_at LIMIT 5000)",
                              before, maxBytes);
}

std::vector<SweepId> expiredSweeps(Database& db, const SweepLimits& limits) {
  return db.column<SweepId>(R"(
      SELECT id FROM sweeps
      WHERE ended_at > 0
        AND iif(published_at > 0,
                ended_at < ?2,
                ended_at < ?1 OR id <= (SELECT id FROM sweeps ORDER BY id DESC LIMIT 1 OFFSET ?3))
        AND NOT EXISTS (SELECT 1 FROM points WHERE source_sweep = sweeps.id AND source_sweep > 0)
        AND NOT EXISTS (
          SELECT 1 FROM attempts WHERE sweep_id = sweeps.id AND (live OR NOT folder_gone))
      ORDER BY id DESC LIMIT 200)",
                            limits.endedBefore, limits.publishedEndedBefore, limits.maxCount);
}

std::set<std::string> revisionsInUse(Database& db) {
  const auto names = db.column<std::string>(R"(
      SELECT revision FROM sweeps WHERE ended_at = 0
      UNION SELECT revision FROM attempts INDEXED BY attempts_live WHERE live)");
  return {names.begin(), names.end()};
}

Strings revisionsForRetries(Database& db, Time since, int64_t most) {
  return db.column<std::string>(R"(
      SELECT revision FROM sweeps
      WHERE ended_at > ? AND superseded_by = 0
        AND (state = 'failed' OR (state = 'cancelled' AND commit_id = ''))
      GROUP BY revision ORDER BY max(ended_at) DESC LIMIT ?)",
                                since, most);
}

std::optional<Time> firstAuditedAt(Database& db) {
  return db.scalar<std::optional<Time>>("SELECT at FROM audit ORDER BY id LIMIT 1");
}

}  // namespace sweepd::store
