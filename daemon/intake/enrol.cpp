#include "daemon/intake/enrol.hpp"

#include "recipes/identity/identity.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

constexpr int64_t kSweepsToCarryFrom = 10;

/// Hands each unserved point an identical result or running job of the earlier sweep.
void carryOver(Ledger& ledger, Draft& draft, const Sweep& earlier, bool withJobs) {
  std::map<std::string, Point> offered;
  for (auto& point : store::listPoints(ledger.db, {.sweepId = earlier.id})) {
    if (point.hasResult() || (withJobs && point.dispatched())) {
      offered.emplace(measuredDigest(point), std::move(point));
    }
  }
  for (auto& point : draft.points) {
    const auto match = offered.find(point.digest);
    if (point.attemptId > 0 || match == offered.end()) continue;
    const Point& source = match->second;
    const auto attempt = ledger.db.get<Attempt>(source.attemptId);
    if (!hardwareDifferences(ledger.config, point, attempt).empty()) continue;
    if (source.hasResult()) {
      if (meetsThresholds(ledger.db, point, source)) {
        reuseResult(point, source, earlier, draft.sweep.actor, {});
      }
    } else if (attempt.ending.empty() &&
               field(point.plan, "thresholds") == field(source.plan, "thresholds")) {
      std::tie(point.state, point.attemptId, point.slot, point.wasReady, point.history) =
          std::tie(source.state, source.attemptId, source.slot, source.wasReady, source.history);
    }
  }
}

/// What is left of an arm runs where its carried points ran.
void bindArms(Ledger& ledger, Draft& draft) {
  std::map<std::string, std::string> pools;
  for (const auto& point : draft.points) {
    if (point.attemptId > 0 && !pools.contains(point.arm)) {
      pools[point.arm] = ledger.db.get<Attempt>(point.attemptId).pool;
    }
  }
  for (auto& point : draft.points) {
    if (!pools.contains(point.arm) || !contains(split(point.lane, ','), pools[point.arm])) continue;
    point.lane = pools[point.arm];
    point.sku = ledger.config.pool(point.lane)->sku;
  }
}

}  // namespace

std::string measuredIdentity(const Point& point) {
  return point.source.is_null() ? point.identity : textOf(point.source, "identity");
}
std::string measuredDigest(const Point& point) {
  return point.source.is_null() ? point.digest : textOf(point.source, "digest");
}

Strings hardwareDifferences(const Config& config, const Point& planned, const Attempt& attempt) {
  std::optional<Strings> fewest;
  for (const auto& name : split(planned.lane, ',')) {
    const Pool* pool = config.pool(name);
    Strings differences =
        differingPaths({{"hardware", pool == nullptr ? Json() : pool->hardware()}},
                       {{"hardware", attempt.hardware}});
    if (!fewest || differences.size() < fewest->size()) fewest = std::move(differences);
  }
  return fewest.value_or(Strings{"hardware"});
}

bool meetsThresholds(Database& db, const Point& planned, const Point& source) {
  const Json rows =
      planned.kind == "eval" ? store::resultOf(db, source.attemptId, source.slot) : Json::array();
  return std::all_of(rows.begin(), rows.end(), [&](const Json& row) {
    return row["score"] >=
           field(planned.plan, "thresholds").value(textOf(row, "task"), row["threshold"]);
  });
}

void reuseResult(Point& planned, const Point& source, const Sweep& from, const std::string& actor,
                 const Strings& changedInputs) {
  planned.source = source.source;
  if (planned.source.is_null()) {
    planned.source = {
        {"sweep_id", from.id},   {"point_id", source.id},       {"attempt_id", source.attemptId},
        {"commit", from.commit}, {"identity", source.identity}, {"digest", source.digest}};
  }
  planned.source.update({{"actor", actor},
                         {"match", changedInputs.empty() ? "identical" : "inputs_changed"},
                         {"changed_inputs", changedInputs}});
  planned.sourceSweep = planned.source["sweep_id"];
  planned.attemptId = source.attemptId;
  planned.slot = source.slot;
  planned.reason =
      "measured in sweep " + std::to_string(planned.sourceSweep) +
      (changedInputs.empty()
           ? ""
           : "; inputs_changed: " + std::string(truncateUtf8(join(changedInputs, ", "), 300)));
}

Sweep enrol(Ledger& ledger, Draft& draft, const Succession& succession) {
  Database& db = ledger.db;
  Sweep& sweep = draft.sweep;
  std::vector<Sweep> superseded;
  for (const auto& earlier :
       sweep.pr > 0 ? store::listSweeps(db, {.pr = sweep.pr, .limit = kSweepsToCarryFrom})
                    : std::vector<Sweep>{}) {
    if (succession.carries) {
      carryOver(ledger, draft, earlier, !succession.newer.contains(earlier.id));
    }
  }
  for (auto& running : store::activeSweeps(db, sweep.pr)) {
    if (!succession.newer.contains(running.id)) superseded.push_back(std::move(running));
  }
  bindArms(ledger, draft);
  for (const auto& point : draft.points) {
    if (point.sourceSweep == 0) continue;
    const auto attempt = db.get<Attempt>(point.attemptId);
    const int64_t saved = attempt.gpuMs / attempt.slots;
    sweep.savedGpuMs += saved;
    store::addToTotal(
        db, {"gpu_seconds", attempt.pool, "saved", "", static_cast<double>(saved) / 1000});
  }
  sweep.createdAt = ledger.now;
  db.save(sweep);
  for (const auto& [digest, value] : draft.blobs) store::saveBlob(db, sweep.id, digest, value);
  for (auto& point : draft.points) {
    point.sweepId = sweep.id;
    point.queuedAt = ledger.now;
    if (sweep.awaitsCanary && point.state == state::kQueued && point.sourceSweep == 0) {
      point.held = true;
    }
    if (point.sourceSweep > 0) {
      ledger.succeed(point, point.attemptId, point.slot);
    } else {
      ledger.save(point);
    }
    if (point.attemptId > 0) store::linkAttempt(db, point.attemptId, point.id, point.slot);
  }
  for (auto& old : superseded) {
    old.supersededBy = sweep.id;
    ledger.cancelSweep(old, "superseded by sweep " + std::to_string(sweep.id));
  }
  ledger.note("sweep accepted with " + std::to_string(draft.points.size()) + " points",
              {{"sweep", sweep.id}, {"actor", sweep.actor}});
  ledger.settle();
  return db.get<Sweep>(sweep.id);
}

void relane(Ledger& ledger) {
  for (const auto& lane : store::queuedLanes(ledger.db)) {
    if (std::ranges::any_of(split(lane.pools, ','), [&](const auto& name) {
          return ledger.config.pool(name) != nullptr;
        })) {
      continue;
    }
    for (auto& point :
         store::listPoints(ledger.db, {.sweepId = lane.sweepId, .state = state::kQueued})) {
      if (point.lane != lane.pools) continue;
      Problems unserved;
      if (collectProblems(unserved, [&] {
            assignLane(ledger.config, thawLaunch(store::blob(ledger.db, point.launch)), point);
          })) {
        ledger.save(point);
      }
    }
  }
}

int64_t reopen(Ledger& ledger, Sweep sweep, int64_t pointId) {
  auto points = pointId > 0 ? std::vector{ledger.db.get<Point>(pointId)}
                            : store::listPoints(ledger.db, {.sweepId = sweep.id});
  std::erase_if(points, [](const Point& point) { return point.live() || point.hasResult(); });
  if (points.empty()) return 0;
  if (!sweep.active()) sweep.state = state::kQueued;
  sweep.reason.clear();
  sweep.endedAt = 0;
  ledger.db.save(sweep);
  for (auto& point : points) {
    if (const auto [attempt, slot] = store::findResult(ledger.db, point.id); attempt > 0) {
      ledger.succeed(point, attempt, slot);
      continue;
    }
    point.history = Json::array();
    point.wasReady = false;
    point.queuedAt = ledger.now;
    point.plan["insisted"] = pointId > 0;
    ledger.requeue(point, "", 0);
  }
  return std::ssize(points);
}

}  // namespace sweepd
