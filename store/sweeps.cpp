#include "store/sweeps.hpp"

namespace sweepd::store {
namespace {

/// Every value is bound in either form, and only the text of the query changes, so that SQLite can
/// pick an index.
std::string condition(bool used, const std::string& test, int number) {
  return used ? " AND " + test + " ?" + std::to_string(number) : "";
}

std::string pointConditions(const Filter& filter) {
  return condition(!filter.key.empty(), "key GLOB", 4) +
         condition(!filter.sku.empty(), "sku =", 5) +
         condition(!filter.cause.empty(), "cause =", 6) +
         condition(!filter.kind.empty(), "kind =", 7);
}

template <class Record>
std::vector<Record> filtered(Database& db, const std::string& sql, const Filter& filter) {
  return db.select<Record>(sql + " LIMIT ?9", filter.sweepId, filter.pr, filter.state, filter.key,
                           filter.sku, filter.cause, filter.kind, filter.cursor, filter.limit);
}

}  // namespace

std::vector<Sweep> listSweeps(Database& db, const Filter& filter) {
  std::string sql = "WHERE true" + condition(filter.pr > 0, "pr =", 2) +
                    condition(!filter.state.empty(), "state =", 3) +
                    condition(filter.cursor > 0, "id <", 8);
  if (const std::string points = pointConditions(filter); !points.empty()) {
    sql += " AND EXISTS (SELECT 1 FROM points WHERE sweep_id = sweeps.id" + points + ")";
  }
  return filtered<Sweep>(db, sql + " ORDER BY id DESC", filter);
}

std::vector<Sweep> activeSweeps(Database& db, int64_t pr) {
  return db.select<Sweep>("WHERE pr = ? AND pr > 0 AND ended_at = 0 ORDER BY id", pr);
}

std::optional<Sweep> sweepByRequestKey(Database& db, const std::string& key) {
  return db.first<Sweep>("WHERE request_key = ? AND request_key != ''", key);
}

std::optional<Sweep> lastPublished(Database& db, const std::string& key, int64_t except) {
  return db.first<Sweep>(
      "WHERE id IN (SELECT sweep_id FROM points WHERE key = ?) AND published_at > 0 AND id != ? "
      "ORDER BY published_at "
      "DESC",
      key, except);
}

std::map<std::string, int64_t> countPoints(Database& db, int64_t sweepId) {
  std::map<std::string, int64_t> counts;
  for (const auto& [state, count] :
       db.rows<std::string, int64_t>("SELECT state, n FROM counts WHERE sweep_id = ?", sweepId)) {
    counts[state] += count;
  }
  return counts;
}

std::vector<Point> listPoints(Database& db, const Filter& filter) {
  return filtered<Point>(
      db,
      "WHERE id > ?8" + condition(filter.sweepId > 0, "sweep_id =", 1) +
          condition(!filter.state.empty(), "state =", 3) + pointConditions(filter) +
          (filter.pr > 0 ? " AND sweep_id IN (SELECT id FROM sweeps WHERE pr = ?2)" : "") +
          " ORDER BY id",
      filter);
}

std::vector<Point> pointsOfArm(Database& db, int64_t sweepId, const std::string& arm) {
  return db.select<Point>("WHERE sweep_id = ? AND arm = ? ORDER BY conc, id", sweepId, arm);
}

Strings armsOf(Database& db, int64_t sweepId) {
  Strings arms;
  for (auto& [arm] :
       db.rows<std::string>("SELECT DISTINCT arm FROM points WHERE sweep_id = ?", sweepId)) {
    arms.push_back(std::move(arm));
  }
  return arms;
}

std::vector<Point> canaryCandidates(Database& db, int64_t sweepId) {
  return db.select<Point>(
      "WHERE sweep_id = ? AND canary_rank > 0 AND state NOT IN ('cancelled', 'reused', 'skipped') "
      "ORDER BY canary_rank "
      "LIMIT 100",
      sweepId);
}

std::vector<Point> pointsAwaiting(Database& db, const std::string& chore) {
  return db.select<Point>("WHERE chore = ? AND chore != '' ORDER BY held, id", chore);
}

bool passedBefore(Database& db, const std::string& digest) {
  return db.scalar<bool>("SELECT 1 FROM points WHERE digest = ? AND state = 'succeeded' LIMIT 1",
                         digest);
}

void setPriority(Database& db, int64_t sweepId, double priority) {
  db.run("UPDATE points SET priority = ? WHERE sweep_id = ?", priority, sweepId);
}

std::vector<Attempt> liveAttempts(Database& db, const std::string& cluster) {
  return db.select<Attempt>(
      "INDEXED BY attempts_live WHERE live AND (?1 = '' OR cluster = ?1) ORDER BY id", cluster);
}

std::vector<int64_t> unsubmittedAttempts(Database& db, const std::string& cluster) {
  std::vector<int64_t> ids;
  for (const auto& [id] :
       db.rows<int64_t>("SELECT id FROM attempts INDEXED BY attempts_live WHERE live AND cluster = "
                        "? AND state = 'submitting' ORDER BY id",
                        cluster)) {
    ids.push_back(id);
  }
  return ids;
}

std::optional<Attempt> attemptByToken(Database& db, const std::string& token) {
  return db.first<Attempt>("WHERE token = ?", token);
}

std::optional<Attempt> latestChore(Database& db, const std::string& chore) {
  return db.first<Attempt>("WHERE chore = ? AND chore != '' ORDER BY id DESC", chore);
}

std::vector<Attempt> attemptsOf(Database& db, int64_t pointId) {
  return db.select<Attempt>("JOIN attempt_points ON attempt_id = id WHERE point_id = ? ORDER BY id",
                            pointId);
}

void linkAttempt(Database& db, int64_t attemptId, int64_t pointId, int64_t slot) {
  db.run("INSERT OR IGNORE INTO attempt_points VALUES (?, ?, ?)", attemptId, pointId, slot);
}

std::vector<std::pair<int64_t, Point>> pointsOf(Database& db, int64_t attemptId) {
  std::vector<std::pair<int64_t, Point>> points;
  for (const auto& [slot, id] : db.rows<int64_t, int64_t>(
           "SELECT slot, point_id FROM attempt_points WHERE attempt_id = ? ORDER BY slot, point_id",
           attemptId)) {
    points.emplace_back(slot, db.get<Point>(id));
  }
  return points;
}

bool isWanted(Database& db, int64_t attemptId) {
  return db.scalar<bool>(
      "SELECT 1 FROM points WHERE attempt_id = ? AND attempt_id > 0 AND state IN ('submitted', "
      "'starting', 'running') "
      "LIMIT 1",
      attemptId);
}

void saveSubmission(Database& db, int64_t attemptId, const Json& submission) {
  db.run("INSERT INTO submissions VALUES (?, ?)", attemptId, submission);
}

Json submissionOf(Database& db, int64_t attemptId) {
  return db.scalar<Json>("SELECT json FROM submissions WHERE attempt_id = ?", attemptId);
}

void saveResult(Database& db, int64_t attemptId, int64_t slot, const Json& rows) {
  db.run("INSERT INTO results VALUES (?, ?, ?)", attemptId, slot, rows);
}

Json resultOf(Database& db, int64_t attemptId, int64_t slot) {
  return db.scalar<Json>("SELECT json FROM results WHERE attempt_id = ? AND slot = ?", attemptId,
                         slot);
}

std::pair<int64_t, int64_t> findResult(Database& db, int64_t pointId) {
  const auto found = db.rows<int64_t, int64_t>(
      "SELECT attempt_id, slot FROM attempt_points JOIN results USING (attempt_id, slot) WHERE "
      "point_id = ? LIMIT 1",
      pointId);
  return found.empty() ? std::pair<int64_t, int64_t>()
                       : std::pair(std::get<0>(found[0]), std::get<1>(found[0]));
}

void saveBlob(Database& db, int64_t sweepId, const std::string& digest, const Json& value) {
  db.run("INSERT OR IGNORE INTO blobs VALUES (?, ?)", digest, value);
  db.run("INSERT OR IGNORE INTO sweep_blobs VALUES (?, ?)", sweepId, digest);
}

Json blob(Database& db, const std::string& digest) {
  return db.scalar<Json>("SELECT json FROM blobs WHERE digest = ?", digest);
}

std::vector<Event> eventsAfter(Database& db, int64_t id, int64_t limit) {
  return db.select<Event>("WHERE id > ? ORDER BY id LIMIT ?", id, limit);
}

int64_t lastEventId(Database& db) {
  return db.scalar<int64_t>("SELECT seq FROM sqlite_sequence WHERE name = 'events'");
}

}  // namespace sweepd::store
