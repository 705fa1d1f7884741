#include "store/queries/queue.hpp"

namespace sweepd::store {
namespace {

const std::string kReleasedInLine = R"(
    INDEXED BY points_line
    WHERE sweep_id = ?1 AND lane = ?2 AND state = 'queued' AND held = 0 AND chore = '')";

}  // namespace

std::map<QueueLine, int64_t> queueLines(Database& db) {
  const auto rows = db.rows<SweepId, EligiblePools, int64_t>(R"(
      SELECT sweep_id, lane, n FROM counts INDEXED BY counts_queued
      WHERE state = 'queued' AND n > 0
        AND EXISTS (SELECT 1 FROM sweeps WHERE id = sweep_id AND sweeps.state != 'cancelled'))");
  std::map<QueueLine, int64_t> lines;
  for (const auto& [sweep, pools, length] : rows) lines[{sweep, pools}] = length;
  return lines;
}

std::optional<QueueHead> nextInLine(Database& db, const QueueLine& line,
                                    std::optional<QueuePosition> after, int64_t maxNodes,
                                    Time now) {
  const auto firstWhere = [&](const char* condition,
                              const auto&... values) -> std::optional<QueueHead> {
    static const std::string couldStart =
        "SELECT id, priority, arm, queued_at FROM points " + kReleasedInLine + R"(
        AND not_before <= ?3 AND nodes <= ?4
        AND NOT EXISTS (SELECT 1 FROM attempts WHERE attempts.id = attempt_id AND ended_at = 0) )";
    const auto rows = db.rows<PointId, double, Arm, Time>(
        couldStart + condition + " ORDER BY priority DESC, id LIMIT 1", line.sweep, line.pools, now,
        maxNodes, values...);
    if (rows.empty()) return std::nullopt;
    const auto& [id, priority, arm, queuedAt] = rows.front();
    return QueueHead{line, {priority, id}, arm, queuedAt};
  };
  if (!after) return firstWhere("");
  // Two queries, since each is then one range of the index.
  if (auto head = firstWhere("AND priority = ?5 AND id > ?6", after->priority, after->point)) {
    return head;
  }
  return firstWhere("AND priority < ?5", after->priority);
}

std::string skuOf(Database& db, const QueueLine& line) {
  return db.scalar<std::string>(R"(
      SELECT sku FROM points INDEXED BY points_age
      WHERE sweep_id = ? AND lane = ? AND state = 'queued' LIMIT 1)",
                                line.sweep, line.pools);
}

std::optional<Sweep> partlyCancelledSweep(Database& db) {
  return db.first<Sweep>(R"(
      WHERE +state = 'cancelled' AND id IN (
        SELECT sweep_id FROM counts INDEXED BY counts_queued WHERE state = 'queued' AND n > 0))");
}

std::optional<SweepId> sweepWithPendingConsequences(Database& db) {
  return db.scalar<std::optional<SweepId>>(
      "SELECT sweep_id FROM pending_skips UNION ALL SELECT sweep_id FROM pending_releases LIMIT 1");
}

bool hasPendingSkips(Database& db, SweepId sweep) {
  return db.scalar<bool>("SELECT 1 FROM pending_skips WHERE sweep_id = ?", sweep);
}

std::optional<Time> oldestQueuedAt(Database& db, const QueueLine& line) {
  return db.scalar<std::optional<Time>>(R"(
      SELECT min(queued_at) FROM points INDEXED BY points_age
      WHERE sweep_id = ? AND lane = ? AND state = 'queued')",
                                        line.sweep, line.pools);
}

std::vector<Point> samplesOf(Database& db, const QueueLine& line) {
  return db.select<Point>(R"(
      WHERE id IN (SELECT min(id) FROM points WHERE sweep_id = ? AND lane = ? AND state = 'queued'
                   GROUP BY arm, launch))",
                          line.sweep, line.pools);
}

std::optional<Time> lastTurn(Database& db, SweepId sweep, const std::string& pool) {
  return db.scalar<std::optional<Time>>("SELECT at FROM turns WHERE sweep_id = ? AND pool = ?",
                                        sweep, pool);
}

std::vector<OpenPoint> openPointsOf(Database& db, SweepId sweep) {
  const auto* sql = R"(
      SELECT id, lane, key, kind, conc, arm, priority, gpus, nodes,
             coalesce(plan ->> 'repeats', 1) - (SELECT count(*) FROM attempt_points
                                                JOIN results USING (attempt_id, slot) WHERE point_id = id),
             plan ->> 'share-server', held, queued_at, iif(state = 'queued', 0, attempt_id)
      FROM points
      WHERE sweep_id = ? AND state IN ('queued', 'submitted', 'starting', 'running')
        AND json_valid(plan) AND kind IN ('throughput', 'eval')
      ORDER BY id)";
  auto rows = db.rows<PointId, EligiblePools, std::string, PointKind, int64_t, Arm, double, int64_t,
                      int64_t, int64_t, bool, bool, Time, std::optional<AttemptId>>(sql, sweep);
  std::vector<OpenPoint> points;
  points.reserve(rows.size());
  for (auto& [id, pools, key, kind, conc, arm, priority, gpus, nodes, runsLeft, sharesServer, held,
              queuedAt, attempt] : rows) {
    points.push_back({id,
                      std::move(pools),
                      {std::move(key), kind, conc, std::move(arm)},
                      priority,
                      gpus,
                      nodes,
                      runsLeft,
                      sharesServer,
                      held,
                      queuedAt,
                      attempt});
  }
  return points;
}

}  // namespace sweepd::store
