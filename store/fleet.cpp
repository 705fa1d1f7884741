#include "store/fleet.hpp"

namespace sweepd::store {
namespace {

const std::string kInLine =
    "INDEXED BY points_line WHERE sweep_id = ? AND lane = ? AND state = 'queued' AND held = 0 AND "
    "chore = '' ";

}  // namespace

std::vector<Lane> queuedLanes(Database& db) {
  std::vector<Lane> lanes;
  for (const auto& [sweep, pools, count] :
       db.rows<int64_t, std::string, int64_t>("SELECT sweep_id, lane, n FROM counts INDEXED BY "
                                              "counts_queued WHERE state = 'queued' AND n > 0")) {
    lanes.push_back({sweep, pools, count});
  }
  return lanes;
}

std::optional<Point> headOf(Database& db, const Lane& lane, int64_t now, int64_t maxNodes) {
  return db.first<Point>(
      kInLine +
          "AND not_before <= ? AND nodes <= ? AND NOT EXISTS (SELECT 1 FROM attempts WHERE "
          "attempts.id = attempt_id AND attempts.ended_at = 0) ORDER BY priority DESC, id",
      lane.sweepId, lane.pools, now, maxNodes);
}

int64_t oldestQueuedAt(Database& db, const Lane& lane) {
  return db.scalar<int64_t>(
      "SELECT min(queued_at) FROM points INDEXED BY points_age WHERE sweep_id = ? AND lane = ? AND "
      "state = 'queued'",
      lane.sweepId, lane.pools);
}

int64_t countAhead(Database& db, const Lane& lane, const Point& point) {
  return db.scalar<int64_t>("SELECT count(*) FROM points " + kInLine +
                                "AND (priority > ?3 OR (priority = ?3 AND id < ?4))",
                            lane.sweepId, lane.pools, point.priority, point.id);
}

int64_t lastTurn(Database& db, int64_t sweepId, const std::string& pool) {
  return db.scalar<int64_t>("SELECT at FROM turns WHERE sweep_id = ? AND pool = ?", sweepId, pool);
}

void recordTurn(Database& db, int64_t sweepId, const std::string& pool, int64_t now) {
  db.run("REPLACE INTO turns VALUES (?, ?, ?)", sweepId, pool, now);
}

void recordDuration(Database& db, const Point& point, int64_t ms) {
  db.run(
      "INSERT INTO durations VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET ms = (2 * ms + "
      "excluded.ms) / 3",
      point.key, point.kind, ms);
}

std::vector<Backlog> backlogOf(Database& db, int64_t sweepId, int64_t now) {
  std::vector<Backlog> backlog;
  const auto rows = db.rows<std::string, int64_t, double, int64_t>(
      "SELECT lane, sum(rest IS NULL), total(rest * gpus), max(rest) FROM ("
      "SELECT lane, points.gpus, max(0, ms - iif(attempts.started_at > 0 AND attempts.ended_at = "
      "0, ?2 - "
      "attempts.started_at, 0)) AS rest "
      "FROM points LEFT JOIN durations USING (key, kind) LEFT JOIN attempts ON attempts.id = "
      "attempt_id "
      "WHERE points.sweep_id = ?1 AND points.state IN ('queued', 'submitted', 'starting', "
      "'running')) GROUP BY lane",
      sweepId, now);
  for (const auto& [pools, unknown, gpuMs, longest] : rows) {
    backlog.push_back({pools, unknown, gpuMs, longest});
  }
  return backlog;
}

std::optional<Hold> holdOn(Database& db, const std::string& cluster, const std::string& pool,
                           int64_t now) {
  return db.first<Hold>("WHERE scope IN (?, ?) AND (until = 0 OR until > ?) ORDER BY mode",
                        "cluster:" + cluster, "pool:" + pool, now);
}

void setHold(Database& db, Hold hold) {
  clearHold(db, hold.scope);
  db.save(hold);
}

void clearHold(Database& db, const std::string& scope) {
  db.run("DELETE FROM holds WHERE scope = ?", scope);
}

std::vector<Quarantine> quarantinesOf(Database& db, const std::string& pool) {
  return db.select<Quarantine>("WHERE ?1 IN ('', pool) ORDER BY id", pool);
}

std::vector<Strike> strikesOf(Database& db, const std::string& pool, int64_t since) {
  return db.select<Strike>("WHERE pool = ? AND at > ? ORDER BY id", pool, since);
}

void clearNode(Database& db, const std::string& pool, const std::string& node) {
  for (const std::string table : {"strikes", "quarantines"}) {
    db.run("DELETE FROM " + table + " WHERE pool = ? AND ? IN ('', node)", pool, node);
  }
}

void addToTotal(Database& db, const Total& amount) {
  db.run(
      "INSERT INTO totals VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = value + "
      "excluded.value",
      amount.name, amount.pool, amount.outcome, amount.cause, amount.value);
}

std::vector<Total> totals(Database& db) {
  std::vector<Total> all;
  for (const auto& [name, pool, outcome, cause, value] :
       db.rows<std::string, std::string, std::string, std::string, double>(
           "SELECT * FROM totals")) {
    all.push_back({name, pool, outcome, cause, value});
  }
  return all;
}

int64_t countSweeps(Database& db, const std::string& state) {
  return db.scalar<int64_t>("SELECT count(*) FROM sweeps WHERE state = ?", state);
}

std::string setting(Database& db, const std::string& name) {
  return db.scalar<std::string>("SELECT value FROM settings WHERE name = ?", name);
}

void setSetting(Database& db, const std::string& name, const std::string& value) {
  db.run("REPLACE INTO settings VALUES (?, ?)", name, value);
}

}  // namespace sweepd::store
