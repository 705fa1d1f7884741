#include "store/expiry.hpp"

namespace sweepd::store {
namespace {

constexpr int64_t kDayMs = 86'400'000;

template <class Value>
std::vector<Value> firstColumn(const std::vector<std::tuple<Value>>& rows) {
  std::vector<Value> values;
  values.reserve(rows.size());
  for (const auto& [value] : rows) values.push_back(value);
  return values;
}

}  // namespace

std::vector<Attempt> attemptsWithFolders(Database& db, const std::string& cluster) {
  return db.select<Attempt>("WHERE cluster = ? AND NOT live AND NOT folder_gone ORDER BY ended_at",
                            cluster);
}

std::vector<Attempt> attemptsToTidy(Database& db, const std::string& cluster) {
  return db.select<Attempt>(
      "WHERE cluster = ? AND NOT live AND NOT folder_gone AND (kept_bytes < 0 OR state != "
      "'failed') LIMIT 50",
      cluster);
}

std::vector<Attempt> expiredLogs(Database& db, int64_t before, int64_t maxBytes) {
  return db.select<Attempt>(
      "WHERE id IN (SELECT id FROM (SELECT id, ended_at, sum(kept_bytes) OVER (ORDER BY ended_at "
      "DESC) AS newer FROM "
      "attempts WHERE kept_bytes > 0) "
      "WHERE ended_at < ? OR newer > ?) ORDER BY ended_at LIMIT 5000",
      before, maxBytes);
}

std::vector<int64_t> expiredSweeps(Database& db, int64_t before, int64_t publishedBefore,
                                   int64_t maxCount) {
  return firstColumn(db.rows<int64_t>(
      "SELECT id FROM sweeps WHERE ended_at > 0 "
      "AND iif(published_at > 0, ended_at < ?2, ended_at < ?1 OR id <= (SELECT id FROM sweeps "
      "ORDER "
      "BY id DESC LIMIT 1 OFFSET ?3)) "
      "AND NOT EXISTS (SELECT 1 FROM points WHERE source_sweep = sweeps.id AND source_sweep > 0) "
      "AND NOT EXISTS (SELECT 1 FROM attempts WHERE sweep_id = sweeps.id AND (live OR NOT "
      "folder_gone)) ORDER BY id DESC LIMIT 200",
      before, publishedBefore, maxCount));
}

std::vector<int64_t> deleteSweep(Database& db, int64_t sweepId) {
  auto attempts = firstColumn(db.rows<int64_t>(
      "SELECT id FROM attempts WHERE sweep_id = ?1 UNION SELECT link.attempt_id FROM "
      "attempt_points AS link JOIN points ON points.id = point_id WHERE sweep_id = ?1",
      sweepId));
  const auto digests = firstColumn(
      db.rows<std::string>("SELECT digest FROM sweep_blobs WHERE sweep_id = ?", sweepId));
  db.run("DELETE FROM sweeps WHERE id = ?", sweepId);
  for (const auto& digest : digests) {
    db.run(
        "DELETE FROM blobs WHERE digest = ?1 AND NOT EXISTS (SELECT 1 FROM sweep_blobs WHERE "
        "digest = ?1)",
        digest);
  }
  // An attempt may have gone on to serve the sweep that superseded this one.
  std::erase_if(attempts, [&](int64_t id) {
    return db.run(
               "DELETE FROM attempts WHERE id = ?1 AND NOT live AND folder_gone AND NOT EXISTS "
               "(SELECT 1 FROM "
               "attempt_points WHERE attempt_id = ?1) "
               "AND NOT EXISTS (SELECT 1 FROM points WHERE attempt_id = ?1 AND attempt_id > 0)",
               id) == 0;
  });
  return attempts;
}

void deleteOldRecords(Database& db, int64_t now) {
  db.run("DELETE FROM events WHERE id < (SELECT id FROM events WHERE at >= ? ORDER BY id LIMIT 1)",
         now - 7 * kDayMs);
  db.run("DELETE FROM replies WHERE at < ?", now - 7 * kDayMs);
  db.run("DELETE FROM deliveries WHERE done AND at < ?", now - 30 * kDayMs);
  db.run("DELETE FROM strikes WHERE at < ?", now - 7 * kDayMs);
  db.run("DELETE FROM audit WHERE at < ?", now - 730 * kDayMs);
}

std::set<std::string> revisionsInUse(Database& db, int64_t since) {
  const auto names = firstColumn(db.rows<std::string>(
      "SELECT revision FROM sweeps WHERE ended_at = 0 OR (state != 'succeeded' AND ended_at > ?) "
      "UNION SELECT revision FROM attempts INDEXED BY attempts_live WHERE live",
      since));
  return {names.begin(), names.end()};
}

}  // namespace sweepd::store
