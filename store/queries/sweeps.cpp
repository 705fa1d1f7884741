#include "store/queries/sweeps.hpp"

namespace sweepd::store {
namespace {

constexpr int64_t kNoLimit = -1;

/// Every value is bound in either case, and only the text of the query changes, so that SQLite can
/// pick an index.
template <class Value>
std::string onlyIf(const std::optional<Value>& value, const std::string& condition) {
  return value ? " AND " + condition : "";
}

std::string conditionsOf(const PointTraits& traits) {
  return onlyIf(traits.keyGlob, "lower(key) GLOB lower(?1)") +
         onlyIf(traits.sku, "sku = ?2 COLLATE NOCASE") +
         onlyIf(traits.causeName, "cause = lower(?3)") + onlyIf(traits.kind, "kind = ?4");
}

}  // namespace

std::vector<Sweep> listSweeps(Database& db, const SweepFilter& filter) {
  const PointTraits& traits = filter.anyPoint;
  std::string sql = "WHERE true" + onlyIf(filter.pr, "pr = ?5") +
                    onlyIf(filter.state, "state = ?6") + onlyIf(filter.page.after, "id < ?7");
  if (const std::string ofPoint = conditionsOf(traits); !ofPoint.empty()) {
    sql += " AND EXISTS (SELECT 1 FROM points WHERE sweep_id = sweeps.id" + ofPoint + ")";
  }
  return db.select<Sweep>(sql + " ORDER BY id DESC LIMIT ?8", traits.keyGlob, traits.sku,
                          traits.causeName, traits.kind, filter.pr, filter.state, filter.page.after,
                          filter.page.limit.value_or(kNoLimit));
}

std::optional<Sweep> newestSweep(Database& db, std::optional<PullNumber> pr) {
  auto sweeps = listSweeps(db, {.pr = pr, .page = {.limit = 1}});
  return sweeps.empty() ? std::nullopt : std::optional(std::move(sweeps.front()));
}

std::vector<Sweep> activeSweepsOf(Database& db, PullNumber pr) {
  return db.select<Sweep>("WHERE pr = ? AND ended_at = 0 ORDER BY id", pr);
}

std::optional<Sweep> sweepByRequestKey(Database& db, const std::string& key) {
  return db.first<Sweep>("WHERE request_key = ? AND request_key != ''", key);
}

std::optional<Sweep> lastPublished(Database& db, const std::string& recipe, SweepId except) {
  return db.first<Sweep>(R"(
      WHERE id IN (SELECT sweep_id FROM points WHERE key = ?) AND published_at > 0 AND id != ?
      ORDER BY published_at DESC)",
                         recipe, except);
}

int64_t countSweeps(Database& db, SweepState state) {
  return db.scalar<int64_t>("SELECT count(*) FROM sweeps WHERE state = ?", state);
}

PointCounts countPoints(Database& db, SweepId sweep) {
  PointCounts counts;
  for (const auto& [name, count] :
       db.rows<std::string, int64_t>("SELECT state, n FROM counts WHERE sweep_id = ?", sweep)) {
    // A point whose state is damaged has no result, and will get none.
    counts.add(parseEnum<PointState>(name).value_or(PointState::Failed), count);
  }
  return counts;
}

std::vector<Point> listPoints(Database& db, const PointFilter& filter) {
  const PointTraits& traits = filter.traits;
  // A staged point has no sweep yet.
  const std::string ofSweep =
      filter.sweep ? "sweep_id = ?5" : "EXISTS (SELECT 1 FROM sweeps WHERE id = sweep_id)";
  const std::string sql = "WHERE id > ?8 AND " + ofSweep + onlyIf(filter.state, "state = ?7") +
                          conditionsOf(traits) +
                          onlyIf(filter.pr, "sweep_id IN (SELECT id FROM sweeps WHERE pr = ?6)");
  return db.select<Point>(sql + " ORDER BY id LIMIT ?9", traits.keyGlob, traits.sku,
                          traits.causeName, traits.kind, filter.sweep, filter.pr, filter.state,
                          filter.page.after, filter.page.limit.value_or(kNoLimit));
}

std::vector<Point> pointsOfArm(Database& db, SweepId sweep, const Arm& arm) {
  auto points = db.select<Point>("WHERE sweep_id = ? AND arm = ? ORDER BY conc, id", sweep, arm);
  // Such a point would pass for a queued one, and its siblings might wait for it.
  std::erase_if(points, [](const Point& point) { return contains(point.damaged, "state"); });
  return points;
}

bool hasArmComeUp(Database& db, SweepId sweep, const Arm& arm) {
  return db.scalar<bool>(R"(
      SELECT 1 FROM points INDEXED BY points_arm
      WHERE sweep_id = ? AND arm = ? AND (was_ready OR state = 'succeeded') LIMIT 1)",
                         sweep, arm);
}

std::vector<PointId> pointsIn(Database& db, SweepId sweep, PointState state) {
  return db.column<PointId>("SELECT id FROM points WHERE sweep_id = ? AND state = ? ORDER BY id",
                            sweep, state);
}

std::vector<PointId> pointsWithResults(Database& db, SweepId sweep, std::optional<PointKind> kind) {
  return db.column<PointId>(R"(
      SELECT id FROM points INDEXED BY points_state
      WHERE sweep_id = ?1 AND state IN ('succeeded', 'reused') AND ?2 IN ('', kind) ORDER BY id)",
                            sweep, kind ? nameOf(*kind) : "");
}

std::vector<PointId> pointsWithDoubts(Database& db, SweepId sweep) {
  return db.column<PointId>(R"(
      SELECT id FROM points INDEXED BY points_state JOIN results USING (attempt_id, slot)
      WHERE sweep_id = ? AND state IN ('succeeded', 'reused') AND instr(json, '"doubts":')
      ORDER BY id)",
                            sweep);
}

Strings recipesOf(Database& db, SweepId sweep) {
  return db.column<std::string>("SELECT DISTINCT key FROM points WHERE sweep_id = ?", sweep);
}

std::vector<SweepId> stagedSweeps(Database& db) {
  return db.column<SweepId>(
      "SELECT CAST(value AS INTEGER) FROM settings WHERE name GLOB 'staged *'");
}

std::vector<Arm> armsOf(Database& db, SweepId sweep) {
  return db.column<Arm>("SELECT DISTINCT arm FROM points WHERE sweep_id = ?", sweep);
}

std::vector<Point> canaryCandidates(Database& db, SweepId sweep) {
  return db.select<Point>(R"(
      WHERE sweep_id = ? AND canary_rank > 0
        AND +state IN ('queued', 'submitted', 'starting', 'running', 'succeeded', 'failed')
      ORDER BY canary_rank, id LIMIT 100)",
                          sweep);
}

std::vector<PointId> pointsAwaiting(Database& db, const Prerequisite& prerequisite) {
  return db.column<PointId>(
      "SELECT id FROM points WHERE chore = ? AND chore != '' ORDER BY held, id", prerequisite);
}

TeamName teamOf(Database& db, SweepId sweep) {
  return db.scalar<TeamName>("SELECT team FROM sweeps WHERE id = ?", sweep);
}

std::vector<Point> measuredSince(Database& db, const std::string& digest, Time since) {
  return db.select<Point>(R"(
      INDEXED BY points_passed WHERE digest = ? AND state = 'succeeded' AND ended_at >= ?
      ORDER BY ended_at DESC LIMIT 10)",
                          digest, since);
}

Strings digestsMeasuredSince(Database& db, Time since) {
  return db.column<std::string>(R"(
      SELECT DISTINCT digest FROM points INDEXED BY points_passed
      WHERE state = 'succeeded' AND ended_at >= ?)",
                                since);
}

Strings failedDigests(Database& db) {
  return db.column<std::string>(
      "SELECT DISTINCT digest FROM points INDEXED BY points_failed WHERE state = 'failed'");
}

std::optional<Point> lastFailed(Database& db, const std::string& digest) {
  return db.first<Point>(R"(
      INDEXED BY points_failed WHERE digest = ?1 AND state = 'failed' AND attempt_id > 0
        AND NOT EXISTS (SELECT 1 FROM points AS later WHERE later.digest = ?1
                        AND later.state = 'succeeded' AND later.ended_at >= points.ended_at)
      ORDER BY id DESC)",
                         digest);
}

bool passedBefore(Database& db, const std::string& digest) {
  return db.scalar<bool>("SELECT 1 FROM points WHERE digest = ? AND state = 'succeeded' LIMIT 1",
                         digest);
}

Json blob(Database& db, const std::string& digest) {
  return wire::parse<Json>(
             db.scalar<std::string>("SELECT json FROM blobs WHERE digest = ?", digest))
      .value_or(Json());
}

std::vector<Event> eventsAfter(Database& db, EventId id, int64_t limit) {
  return db.select<Event>("WHERE id > ? ORDER BY id LIMIT ?", id, limit);
}

EventId lastEventId(Database& db) {
  return db.scalar<EventId>("SELECT seq FROM sqlite_sequence WHERE name = 'events'");
}

}  // namespace sweepd::store
