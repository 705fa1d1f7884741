#include "api/views/runs.hpp"

#include <algorithm>

#include "store/queries/attempts.hpp"
#include "store/queries/runs.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::views {
namespace {

std::vector<Slot> slotsOf(Database& db, const Point& point, LaterRuns later) {
  std::vector<Slot> slots;
  if (point.spec.plan.repeats > 1) slots = store::runsOf(db, point.measuredBy());
  if (slots.empty())
    slots.push_back({point.status.attempt.value_or(AttemptId()), point.status.slot});
  const auto confirming = store::confirmingRunsOf(db, point.measuredBy());
  if (confirming.empty()) return slots;
  const auto publishedAt =
      later == LaterRuns::Included ? std::nullopt : db.get(point.sweep).status.publishedAt;
  for (const Slot slot : confirming) {
    const auto endedAt = db.get(slot.attempt).status.endedAt;
    if (!publishedAt || (endedAt && endedAt <= publishedAt)) slots.push_back(slot);
  }
  return slots;
}

std::vector<PointResult> resultsOfPoint(Database& db, const Point& point, LaterRuns later) {
  std::vector<PointResult> results;
  for (const Slot slot : slotsOf(db, point, later)) {
    for (auto& measurement : store::resultIn(db, slot)) {
      auto result = std::ranges::find_if(results, [&](const PointResult& any) {
        return any.runs.back().slot != slot && isSameRow(any.runs.back().measurement, measurement);
      });
      if (result == results.end()) result = results.insert(result, {point});
      result->runs.push_back({slot, std::move(measurement)});
    }
  }
  return results;
}

}  // namespace

const Measurement& PointResult::measurement() const {
  if (runs.size() == 1) return runs.front().measurement;
  std::vector<const Measurement*> ranked;
  for (const auto& run : runs) ranked.push_back(&run.measurement);
  std::ranges::stable_sort(ranked, {},
                           [](const Measurement* any) { return measuresOf(*any).front().value; });
  return *ranked.at((ranked.size() - 1) / 2);
}

std::vector<PointResult> readResults(Database& db, SweepId sweep, LaterRuns later) {
  return readResults(db, store::pointsWithResults(db, sweep, std::nullopt), later);
}

std::vector<PointResult> readResults(Database& db, std::span<const PointId> points,
                                     LaterRuns later) {
  std::vector<PointResult> results;
  for (const PointId id : points)
    std::ranges::move(resultsOfPoint(db, db.get(id), later), std::back_inserter(results));
  return results;
}

std::vector<PointResult> readFailedEvals(Database& db, SweepId sweep) {
  std::vector<PointResult> results;
  for (const auto& point : store::listPoints(
           db,
           {.sweep = sweep, .state = PointState::Failed, .traits = {.kind = PointKind::Eval}})) {
    const auto attempt = db.find(point.status.attempt);
    if (!attempt || !attempt->status.failure) continue;
    for (const auto& score : attempt->status.failure->scores) {
      results.push_back({point, {{{attempt->id, point.status.slot}, Measurement(score)}}});
    }
  }
  return results;
}

std::vector<Measure> measuresOf(const Measurement& measurement) {
  if (measurement.score()) return {{"score", measurement.score()}};
  return {{"throughput_per_gpu", measurement.throughputPerGpu()},
          {"interactivity", measurement.interactivity()}};
}

std::optional<double> valueOf(const Measurement& measurement, const std::string& measure) {
  const auto measures = measuresOf(measurement);
  const auto found = std::ranges::find(measures, measure, &Measure::name);
  return found == measures.end() ? measurement.latency(measure) : found->value;
}

tuning::Samples samplesOf(const std::vector<Run>& runs, const std::string& measure) {
  tuning::Samples samples;
  for (const auto& run : runs) {
    samples.push_back(valueOf(run.measurement, measure).value_or(0));
    if (samples.back() <= 0) return {};
  }
  return samples;
}

bool isSameRow(const Measurement& a, const Measurement& b) {
  return a.concurrency() == b.concurrency() && a.task() == b.task() && a.metric() == b.metric();
}

tuning::Settings settingsOf(const Point& point) {
  const Row& row = point.spec.row;
  tuning::Settings settings = point.spec.plan.settings;
  for (const auto& name : point.spec.plan.extraFields) {
    if (row.json().contains(name)) settings.set(name, row.json().at(name));
    for (const WorkerRole role : kPrefillAndDecode) {
      if (row.block(role).contains(name))
        settings.set(nameOf(role) + "." + name, row.block(role).at(name));
    }
  }
  return settings;
}

}  // namespace sweepd::views
