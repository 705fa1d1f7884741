#include "daemon/retention/recovery.hpp"

#include <algorithm>

#include "store/queries/attempts.hpp"
#include "store/queries/fleet.hpp"
#include "store/queries/runs.hpp"

namespace sweepd {
namespace {

constexpr auto kRecoveryRecord = "record.json";

struct RecordedResult {
  int64_t slot = 0;
  PointId point;
  std::string digest;
  Json rows;

  static void fields(auto& self, auto&& field) {
    field("slot", self.slot);
    field("point", self.point);
    field("digest", self.digest);
    field("rows", self.rows);
  }
};

struct RecoveryRecord {
  Attempt attempt;
  std::vector<RecordedResult> results;

  static void fields(auto& self, auto&& field) {
    auto& spec = self.attempt.spec;
    auto& status = self.attempt.status;
    field("id", self.attempt.id);
    field("token", spec.token);
    field("sweep", spec.sweep);
    field("cluster", spec.cluster);
    field("pool", spec.pool);
    field("sku", spec.sku);
    field("hardware", spec.hardware.settings);
    field("revision", spec.revision);
    field("detached", spec.detached);
    field("slots", spec.slots);
    field("createdAt", spec.createdAt);
    field("state", status.state);
    field("gpus", status.gpus);
    field("job", status.job);
    field("nodes", status.nodes);
    field("phases", status.phases);
    field("slotsCollected", status.slotsCollected);
    field("slotsValid", status.slotsValid);
    field("failure", status.failure);
    field("gpuMs", status.gpuTime);
    field("submittedAt", status.submittedAt);
    field("startedAt", status.startedAt);
    field("endedAt", status.endedAt);
    field("results", self.results);
  }
};

/// An earlier restore that lost the point's sweep has kept the result, but not whose it is.
bool isStored(Database& db, AttemptId attempt, const RecordedResult& result) {
  const auto isItsLink = [&](const store::SlottedPoint& link) {
    return link.point == result.point;
  };
  return store::hasResult(db, {attempt, result.slot}) &&
         std::ranges::any_of(store::pointsOf(db, attempt), isItsLink);
}

/// Stores the results that the database lacks. A point that has ended gets its own too, so that a
/// retry has nothing to run.
void restoreRecord(Transaction& transaction, RecoveryRecord record) {
  Database& db = transaction.db();
  Attempt& attempt = record.attempt;
  std::erase_if(record.results, [&](const RecordedResult& result) {
    const auto point = db.find(result.point);
    const bool isOfKnownPoint = point && point->spec.digest == result.digest;
    return !isOfKnownPoint || isStored(db, attempt.id, result);
  });
  if (record.results.empty()) return;

  transaction.restoreAttempt(attempt);
  for (const auto& result : record.results) {
    const Slot slot{attempt.id, result.slot};
    Point point = db.get(result.point);
    transaction.restoreResult(slot, result.rows);
    transaction.linkPoint(point, slot);
  }
  transaction.chargeSweep(db.get(record.results.front().point).sweep, attempt.status.gpuTime, {});
  transaction.log(LogLevel::Info, "attempt recovered from its kept files",
                  {{"attempt", attempt.id}});
}

/// Brings a point's state up to its restored attempts and results.
void catchUp(Transaction& transaction, PointId id) {
  Database& db = transaction.db();
  Point point = db.get(id);
  if (!point.isUnfinished()) return;
  const auto runs = store::runsOf(db, id);
  if (std::ssize(runs) >= point.spec.plan.repeats) {
    return transaction.succeedPoint(point, runs.back());
  }
  if (!point.isDispatched()) return;
  const Attempt attempt = db.get(point.status.attempt.value_or(AttemptId()));
  const bool isPassedByItsJob =
      attempt.isConcluded() || point.status.slot < attempt.status.slotsCollected;
  if (isPassedByItsJob) return transaction.requeuePoint(point, "");
  // A poll moves a point only when its attempt changes.
  if (attempt.is(AttemptState::Running)) {
    const PointState state = attempt.status.ready ? PointState::Running : PointState::Starting;
    transaction.advancePoint(point, state, /*serverIsReady=*/false);
  }
}

void catchUpAll(Transaction& transaction) {
  for (const PointId point : store::unfinishedPointsWithAttempts(transaction.db())) {
    if (const auto error = transaction.isolated([&] { catchUp(transaction, point); })) {
      transaction.log(LogLevel::Warning, "the point cannot be recovered: " + *error,
                      {{"point", point}});
    }
  }
}

}  // namespace

void writeRecoveryRecord(DaemonState& state, const Attempt& attempt, const fs::path& folder) {
  RecoveryRecord record{.attempt = attempt};
  record.results = state.read([&](Database& db) {
    std::vector<RecordedResult> results;
    for (const auto& [slot, id] : store::pointsOf(db, attempt.id)) {
      const Point point = db.get(id);
      if (point.is(PointState::Reused) || !store::hasResult(db, {attempt.id, slot})) continue;
      Json rows = Json::array();
      for (const auto& measurement : store::resultIn(db, {attempt.id, slot}))
        rows.push_back(measurement.json());
      results.push_back({slot, id, point.spec.digest, std::move(rows)});
    }
    return results;
  });
  if (!record.results.empty()) writeAtomically(folder / kRecoveryRecord, wire::toLine(record));
}

void recoverAfterRestore(DaemonState& state) {
  if (!state.read(store::wasJustRestored)) return;
  const fs::path kept = state.config()->keptFilesOf(AttemptId()).parent_path();
  for (const auto& folder : hostFileSystem().listFolder(kept)) {
    const auto record =
        wire::parse<RecoveryRecord>(readFile(kept / folder.name / kRecoveryRecord).value_or(""));
    if (!record) continue;
    state.write([&](Transaction& transaction) {
      const auto error = transaction.isolated([&] { restoreRecord(transaction, *record); });
      if (error) {
        transaction.log(LogLevel::Warning, "the attempt cannot be recovered: " + *error,
                        {{"attempt", record->attempt.id}});
      }
    });
  }
  state.write([](Transaction& transaction) {
    catchUpAll(transaction);
    transaction.retention().recordRecovered();
  });
}

}  // namespace sweepd
