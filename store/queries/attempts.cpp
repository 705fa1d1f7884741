#include "store/queries/attempts.hpp"

#include "store/queries/sweeps.hpp"

namespace sweepd::store {

std::vector<Attempt> liveAttempts(Database& db) {
  return db.select<Attempt>("INDEXED BY attempts_live WHERE live ORDER BY id");
}

std::vector<Attempt> liveAttemptsOn(Database& db, const std::string& cluster) {
  return db.select<Attempt>("INDEXED BY attempts_live WHERE live AND cluster = ? ORDER BY id",
                            cluster);
}

std::vector<Attempt> heldAttempts(Database& db) {
  return db.select<Attempt>(
      "INDEXED BY attempts_live WHERE live AND held_until > 0 AND ending = ''");
}

bool hasPendingAttempt(Database& db) {
  return db.scalar<bool>(R"(
      SELECT 1 FROM attempts INDEXED BY attempts_live
      WHERE live AND state IN ('submitting', 'submitted') LIMIT 1)");
}

std::vector<Unsubmitted> unsubmittedAttemptsOn(Database& db, const std::string& cluster) {
  const auto rows = db.rows<AttemptId, SweepId, std::string, double>(R"(
      SELECT id, sweep_id, pool,
             coalesce((SELECT max(priority) FROM points
                       WHERE attempt_id = attempts.id AND attempt_id > 0), 1e300)
      FROM attempts INDEXED BY attempts_live
      WHERE live AND cluster = ? AND state = 'submitting' ORDER BY id)",
                                                                     cluster);
  std::vector<Unsubmitted> attempts;
  attempts.reserve(rows.size());
  for (const auto& [id, sweep, pool, priority] : rows) {
    attempts.push_back({id, sweep, pool, priority});
  }
  return attempts;
}

std::optional<Attempt> attemptByToken(Database& db, const std::string& token) {
  return db.first<Attempt>("WHERE token = ?", token);
}

std::optional<Attempt> latestAttemptAt(Database& db, const Prerequisite& prerequisite) {
  return db.first<Attempt>("WHERE chore = ? AND chore != '' ORDER BY id DESC", prerequisite);
}

std::vector<Attempt> attemptsOf(Database& db, PointId point) {
  return db.select<Attempt>("JOIN attempt_points ON attempt_id = id WHERE point_id = ? ORDER BY id",
                            point);
}

std::vector<SlottedPoint> pointsOf(Database& db, AttemptId attempt) {
  const auto* sql = "SELECT slot, point_id FROM attempt_points WHERE attempt_id = ? ORDER BY 1, 2";
  std::vector<SlottedPoint> points;
  for (const auto& [slot, point] : db.rows<int64_t, PointId>(sql, attempt)) {
    points.push_back({slot, point});
  }
  return points;
}

bool isWanted(Database& db, const Attempt& attempt) {
  if (attempt.isNodeCheck()) {
    return db.scalar<bool>(R"(
        SELECT 1 FROM quarantines WHERE pool = ? AND node = ? AND until BETWEEN 1 AND ?)",
                           attempt.spec.pool, attempt.spec.probationNode, attempt.spec.createdAt);
  }
  if (const Prerequisite* prerequisite = attempt.prerequisite()) {
    return !pointsAwaiting(db, *prerequisite).empty();
  }
  return db.scalar<bool>(R"(
      SELECT 1 FROM points
      WHERE attempt_id = ? AND attempt_id > 0 AND state IN ('submitted', 'starting', 'running')
      LIMIT 1)",
                         attempt.id);
}

bool hasUsedHold(Database& db, SweepId sweep) {
  return db.scalar<bool>("SELECT 1 FROM attempts WHERE sweep_id = ? AND held_until > 0 LIMIT 1",
                         sweep);
}

Json submissionOf(Database& db, AttemptId attempt) {
  const auto text =
      db.scalar<std::string>("SELECT json FROM submissions WHERE attempt_id = ?", attempt);
  return wire::parse<Json>(text).value_or(Json());
}

Measurements resultIn(Database& db, Slot slot) {
  const auto text = db.scalar<std::string>(
      "SELECT json FROM results WHERE attempt_id = ? AND slot = ?", slot.attempt, slot.index);
  Json rows = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!rows.is_array()) {
    throw MissingRecord(fmt::format("the stored result of attempt {} is damaged", slot.attempt));
  }
  Measurements measurements;
  for (auto& row : rows) measurements.emplace_back(std::move(row));
  return measurements;
}

Measurements resultOf(Database& db, const Point& point) {
  return resultIn(db, {point.status.attempt.value_or(AttemptId()), point.status.slot});
}

}  // namespace sweepd::store
