#include "daemon/tracking/results.hpp"

#include <algorithm>

#include "cluster/protocol/folder.hpp"
#include "daemon/policy/failures.hpp"
#include "daemon/tracking/served_points.hpp"
#include "recipes/results/eval.hpp"
#include "recipes/results/throughput.hpp"
#include "store/queries/attempts.hpp"

namespace sweepd {
namespace {

Judgement judgeFiles(const Point& point, const std::vector<SlotFile>& slotFiles, int64_t slot) {
  std::vector<ResultFile> files;
  const SlotFile* largest = nullptr;
  int64_t bytes = 0;
  for (const auto& file : slotFiles) {
    if (file.slot != slot) continue;
    files.push_back(
        {file.name, file.conc > 0 ? std::optional(file.conc) : std::nullopt, file.text});
    bytes += file.size;
    if (largest == nullptr || file.size > largest->size) largest = &file;
  }
  if (largest != nullptr && bytes > kMaxResultBytes) return resultTooLarge(largest->name, bytes);

  const PointSpec& spec = point.spec;
  if (spec.kind == PointKind::Eval) {
    return judgeEval(spec.row, files, spec.plan.thresholds.value_or(EvalThresholds()));
  }
  return judgeThroughput(spec.row, files);
}

/// Says in each row what sets it apart from a plain measurement.
void markMeasurements(Measurements& measurements, const Point& point, const Attempt& attempt,
                      const Progress& progress) {
  const PointPlan& plan = point.spec.plan;
  for (auto& measurement : measurements) {
    if (progress.simulated) measurement.markSimulated();
    if (plan.acceptanceLength) measurement.markSyntheticAcceptance(*plan.acceptanceLength);
    if (plan.sharesServer) {
      measurement.markSharedServer(attempt.id.number(), attempt.status.slotsCollected + 1,
                                   attempt.spec.slots);
    }
  }
}

/// `points` were all meant to get this slot's result: a newer sweep may have taken the job over.
void collectSlot(Transaction& transaction, Attempt& attempt, const PolledAttempt& polled,
                 const std::vector<PointId>& points) {
  const Evidence& evidence = polled.evidence;
  Database& db = transaction.db();
  const Slot slot{attempt.id, attempt.status.slotsCollected};
  const Point sample = db.get(points.back());
  if (const auto damage = sample.describeDamage()) {
    transaction.passSlot(attempt);
    if (auto point = findServedPoint(db, attempt, sample.id)) {
      transaction.failPointAlone(*point, *damage);
    }
    return;
  }

  Judgement judgement = polled.judgements.contains(slot.index)
                            ? polled.judgements.at(slot.index)
                            : judgeFiles(sample, evidence.folder.results, slot.index);
  if (const auto* judged = std::get_if<Failure>(&judgement)) {
    const Failure failure = explainInvalidResult(*judged, attempt, evidence.progress());
    transaction.rejectResult(attempt, failure);
    for (const PointId id : points) {
      if (auto point = findServedPoint(db, attempt, id)) {
        failOrRetry(transaction, *point, attempt, failure);
      }
    }
    return;
  }

  // It is stored even when its point was cancelled meanwhile: a retry then has nothing to run.
  auto& measurements = std::get<Measurements>(judgement);
  markMeasurements(measurements, sample, attempt, evidence.progress());
  transaction.acceptResult(attempt, measurements);
  for (const PointId id : points) {
    Point point = db.get(id);
    // One that was retried is queued, and waits for this job to end.
    if (point.isUnfinished() && point.status.attempt == attempt.id) {
      transaction.recordRun(point, slot);
    }
  }
}

}  // namespace

std::map<int64_t, Judgement> judgeAhead(DaemonState& state, const Attempt& attempt,
                                        const FolderSnapshot& folder) {
  std::map<int64_t, Judgement> judgements;
  std::set<int64_t> slots;
  for (const auto& file : folder.results) slots.insert(file.slot);
  if (slots.empty()) return judgements;
  for (const auto& served :
       state.read([&](Database& db) { return store::pointsOf(db, attempt.id); })) {
    if (slots.erase(served.slot) == 0) continue;
    const auto point = state.read([&](Database& db) { return db.find(served.point); });
    if (!point || !point->damaged.empty()) continue;
    try {
      judgements[served.slot] = judgeFiles(*point, folder.results, served.slot);
    } catch (const std::exception&) {
      // `collectResults` meets the same fault, where it concerns this attempt alone.
    }
  }
  return judgements;
}

void collectResults(Transaction& transaction, Attempt& attempt, const PolledAttempt& polled,
                    int64_t slots) {
  const int64_t finished =
      std::min({slots, attempt.spec.slots, polled.evidence.progress().slotsDone});
  if (attempt.status.slotsCollected >= finished) return;

  std::map<int64_t, std::vector<PointId>> pointsBySlot;
  for (const auto& [slot, point] : store::pointsOf(transaction.db(), attempt.id)) {
    pointsBySlot[slot].push_back(point);
  }
  while (attempt.status.slotsCollected < finished) {
    const auto& points = pointsBySlot[attempt.status.slotsCollected];
    if (points.empty()) {
      transaction.passSlot(attempt);
    } else {
      collectSlot(transaction, attempt, polled, points);
    }
  }
}

}  // namespace sweepd
