#include "api/views/comparison.hpp"

#include <algorithm>
#include <set>

#include "api/commands/refusal.hpp"
#include "recipes/base/format.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/runs.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::views {
namespace {

using tuning::Finding;

/// A change of exactly the threshold must not pass it by a rounding error.
constexpr double kRoundingMargin = 1e-12;
constexpr int64_t kHistoryRuns = 16;

ComparedMeasure compareMeasure(const ResultPair& pair, const std::string& name) {
  const auto valueIn = [&](const std::optional<PointResult>& side) {
    return side ? valueOf(side->measurement(), name) : std::nullopt;
  };
  ComparedMeasure measure{name, valueIn(pair.current), valueIn(pair.baseline)};
  if (measure.value && measure.baseline && *measure.baseline > 0)
    measure.change = *measure.value / *measure.baseline - 1;
  return measure;
}

ComparedPoint comparePair(ResultPair pair) {
  ComparedPoint point{std::move(pair)};
  for (const auto& measure : measuresOf(point.either().measurement()))
    point.measures.push_back(compareMeasure(point, measure.name));
  point.ttft = compareMeasure(point, "median_ttft");
  return point;
}

/// Runs of the baseline's point in other sweeps.
std::vector<Run> historyBeside(Database& db, const PointResult& current,
                               const PointResult& baseline) {
  std::vector<Run> history;
  if (std::max(current.runs.size(), baseline.runs.size()) >= tuning::kRunsForNoise) return history;
  const Measurement& sample = baseline.measurement();
  for (const Slot slot : store::runsOfLikePoints(db, baseline.point, kHistoryRuns)) {
    const auto isIn = [&](const PointResult& side) {
      return std::ranges::count(side.runs, slot, &Run::slot) > 0;
    };
    if (isIn(current) || isIn(baseline)) continue;
    for (auto& measurement : store::resultIn(db, slot)) {
      const bool isAlike =
          isSameRow(measurement, sample) && measurement.isSimulated() == sample.isSimulated();
      if (isAlike) history.push_back({slot, std::move(measurement)});
    }
  }
  return history;
}

void estimateChanges(Database& db, std::vector<ComparedPoint>& points, double threshold) {
  std::vector<tuning::Trial> trials;
  std::vector<ComparedMeasure*> tried;
  for (auto& point : points) {
    if (!point.current || !point.baseline || point.either().point.spec.kind == PointKind::Eval)
      continue;
    const auto history = historyBeside(db, *point.current, *point.baseline);
    point.historyRuns = history.size();
    for (auto& measure : point.measures) {
      tuning::Trial trial{
          samplesOf(point.current->runs, measure.name),
          samplesOf(point.baseline->runs, measure.name), samplesOf(history, measure.name),
          tuning::noiseGroupOf(measure.name,
                               point.either().measurement().concurrency().value_or(0))};
      if (trial.current.empty() || trial.baseline.empty()) continue;
      trials.push_back(std::move(trial));
      tried.push_back(&measure);
    }
  }
  const auto estimates = tuning::judgeTrials(trials, threshold);
  for (size_t i = 0; i < tried.size(); ++i) tried[i]->estimate = estimates[i];
}

bool hasFailedEval(const ComparedPoint& point) {
  return point.current && point.current->measurement().isBelowThreshold();
}

Verdict verdictOf(const ComparedMeasure& measure, double threshold) {
  const tuning::Estimate& estimate = measure.estimate;
  const double change = measure.change.value_or(0);
  const bool fell =
      estimate.noise ? estimate.finding == Finding::Worse : change < -threshold - kRoundingMargin;
  const bool rose =
      estimate.noise ? estimate.finding == Finding::Better : change > threshold + kRoundingMargin;
  if (fell) return Verdict::Regressed;
  return rose ? Verdict::Improved : Verdict::Unchanged;
}

Verdict verdictOf(const ComparedPoint& point, double threshold) {
  if (hasFailedEval(point)) return Verdict::Regressed;
  if (!point.current) return Verdict::Missing;
  if (!point.baseline) return Verdict::New;
  Verdict verdict = Verdict::Unchanged;
  for (const auto& measure : point.measures) {
    const Verdict own = verdictOf(measure, threshold);
    if (own == Verdict::Regressed) return own;
    if (own == Verdict::Improved) verdict = own;
  }
  return verdict;
}

std::vector<PointResult> resultsToCompare(Database& db, SweepId sweep) {
  auto results = readResults(db, sweep, LaterRuns::Included);
  append(results, readFailedEvals(db, sweep));
  return results;
}

/// The recipes whose results each sweep published last.
std::map<SweepId, std::set<std::string>> lastPublishedFor(Database& db, const Sweep& sweep) {
  std::map<SweepId, std::set<std::string>> recipesBySweep;
  for (const auto& recipe : store::recipesOf(db, sweep.id)) {
    if (const auto published = store::lastPublished(db, recipe, sweep.id))
      recipesBySweep[published->id].insert(recipe);
  }
  return recipesBySweep;
}

/// A result that one side reused from the other has nothing to be compared with.
bool isOneMeasurement(const ComparedPoint& point) {
  return point.current && point.baseline &&
         point.current->point.measuredBy() == point.baseline->point.measuredBy();
}

}  // namespace

const ComparedMeasure& ComparedPoint::decidingMeasure() const {
  for (const Finding wanted :
       {Finding::Worse, Finding::Better, Finding::Undecided, Finding::Same}) {
    for (const auto& measure : measures) {
      if (measure.change && measure.estimate.finding == wanted) return measure;
    }
  }
  return measures.front();
}

bool ComparedPoint::isOpen() const {
  return current && baseline && finding == Finding::Undecided &&
         either().point.spec.kind == PointKind::Throughput;
}

int64_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(points, verdict, &ComparedPoint::verdict);
}

Strings Comparison::notes() const {
  int64_t unknown = 0;
  int64_t undecided = 0;
  int64_t fallen = 0;
  for (const auto& point : points) {
    if (!point.isOpen()) continue;
    const ComparedMeasure& measure = point.decidingMeasure();
    ++(measure.estimate.noise ? undecided : unknown);
    if (measure.estimate.noise && measure.change < -threshold) ++fallen;
  }
  Strings notes;
  if (unknown > 0) {
    notes.push_back(
        fmt::format("The noise of {} of the points is unknown, so the threshold decides there and "
                    "nothing is confirmed.",
                    unknown));
  }
  if (undecided > 0) {
    notes.push_back(
        fmt::format("There are too few runs to decide {} of the points, and {} of those fell by "
                    "more than the threshold.",
                    undecided, fallen));
  }
  return notes;
}

ExtraRuns Comparison::runsToConfirm() const {
  ExtraRuns extra;
  for (const auto& point : points) {
    if (!point.isOpen() || !point.current || !point.baseline) continue;
    const auto look = tuning::nextLook(
        std::min(std::ssize(point.current->runs), std::ssize(point.baseline->runs)));
    for (const PointResult* side : {&*point.current, &*point.baseline}) {
      const int64_t lacking = look.value_or(0) - std::ssize(side->runs);
      if (lacking <= 0) continue;
      int64_t& runs = extra[side->point.measuredBy()];
      runs = std::max(runs, lacking);
    }
  }
  return extra;
}

Comparison compareSweep(Database& db, const Sweep& sweep, std::optional<SweepId> with,
                        double threshold) {
  Comparison comparison{
      .sweep = sweep.id, .threshold = threshold, .isSimulated = sweep.status.simulated};
  const auto readBaseline = [&](SweepId id) {
    if (findOrRefuse(db, id).status.simulated) comparison.isSimulated = true;
    comparison.baselines.push_back(id);
    return resultsToCompare(db, id);
  };
  std::vector<PointResult> baseline;
  if (with) {
    baseline = readBaseline(*with);
  } else {
    for (const auto& [id, recipes] : lastPublishedFor(db, sweep)) {
      for (auto& result : readBaseline(id)) {
        if (recipes.contains(result.point.spec.key)) baseline.push_back(std::move(result));
      }
    }
  }

  for (auto& pair : pairResults(resultsToCompare(db, sweep.id), baseline))
    comparison.points.push_back(comparePair(std::move(pair)));
  estimateChanges(db, comparison.points, threshold);
  for (auto& point : comparison.points) {
    point.finding = point.decidingMeasure().estimate.finding;
    if (isOneMeasurement(point)) point.finding = Finding::Same;
    if (hasFailedEval(point)) point.finding = Finding::Worse;
    point.verdict = verdictOf(point, threshold);
  }
  return comparison;
}

}  // namespace sweepd::views
