#include "store/queries/runs.hpp"

#include <algorithm>
#include "store/model/sweep.hpp"

namespace sweepd::store {
namespace {

constexpr auto kRunsOfPoints = R"(
    SELECT link.attempt_id, link.slot FROM points
    CROSS JOIN attempt_points AS link ON link.point_id = points.id
    CROSS JOIN results ON results.attempt_id = link.attempt_id AND results.slot = link.slot )";

template <class... Values>
std::vector<Slot> runsWhere(Database& db, const std::string& condition, const Values&... values) {
  std::vector<Slot> runs;
  for (const auto& [attempt, index] :
       db.rows<AttemptId, int64_t>(kRunsOfPoints + condition, values...))
    runs.push_back({attempt, index});
  std::ranges::stable_sort(runs, {}, &Slot::attempt);
  // A job that a later sweep took over serves two points.
  runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
  return runs;
}

}  // namespace

std::vector<Slot> runsOf(Database& db, PointId point) {
  return runsWhere(db, "WHERE points.id = ?", point);
}

bool hasResult(Database& db, Slot slot) {
  return db.scalar<bool>("SELECT 1 FROM results WHERE attempt_id = ? AND slot = ?", slot.attempt,
                         slot.index);
}

std::vector<PointId> unfinishedPointsWithAttempts(Database& db) {
  return db.column<PointId>(R"(
      SELECT DISTINCT id FROM attempt_points CROSS JOIN points ON id = point_id
      WHERE ended_at = 0 ORDER BY id)");
}

std::vector<Slot> confirmingRunsOf(Database& db, PointId point) {
  return runsWhere(db, "WHERE confirms = ? AND confirms > 0", point);
}

std::optional<SweepId> sweepConfirming(Database& db, PointId point) {
  return db.scalar<std::optional<SweepId>>(
      "SELECT sweep_id FROM points WHERE confirms = ? AND confirms > 0 AND ended_at = 0", point);
}

std::vector<Slot> runsOfLikePoints(Database& db, const Point& point, int64_t most) {
  return runsWhere(db, R"(
      WHERE arm = ? AND conc = ? AND sku = ? AND state = 'succeeded'
      ORDER BY points.id DESC LIMIT ?)",
                   point.spec.arm, point.spec.conc, point.routing.sku, most);
}

std::vector<Slot> runsOfArm(Database& db, const Arm& arm, int64_t most) {
  return runsWhere(db, "WHERE arm = ? AND state = 'succeeded' ORDER BY points.id DESC LIMIT ?", arm,
                   most);
}

std::vector<PointId> measuredPointsOf(Database& db, const std::string& recipe, int64_t sweeps) {
  std::vector<PointId> points;
  auto before = SweepId(INT64_MAX);
  while (sweeps > 0) {
    before = db.scalar<SweepId>(
        "SELECT max(sweep_id) FROM points INDEXED BY points_key WHERE key = ? AND sweep_id < ?",
        recipe, before);
    if (before == SweepId()) break;
    // A staged point has no sweep yet.
    const auto sweep = db.find(before);
    if (!sweep || sweep->spec.request.isExperiment()) continue;
    const auto measured = db.column<PointId>(R"(
        SELECT id FROM points INDEXED BY points_key
        WHERE key = ? AND sweep_id = ? AND state = 'succeeded' ORDER BY id)",
                                             recipe, sweep->id);
    points.insert(points.begin(), measured.begin(), measured.end());
    if (!measured.empty()) --sweeps;
  }
  return points;
}

}  // namespace sweepd::store
