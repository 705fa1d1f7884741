#include "api/views/findings.hpp"

#include <set>

#include "api/views/results.hpp"

namespace sweepd::views {
namespace {

Json measureView(const ComparedMeasure& measure) {
  return {{"value", orNull(measure.value)},
          {"baseline", orNull(measure.baseline)},
          {"change", orNull(measure.change)},
          {"interval", interval(measure.estimate.interval)}};
}

Json runsView(Database& db, const ComparedPoint& point) {
  Json setAside = Json::array();
  const auto addSlowRuns = [&](const char* side, const std::optional<PointResult>& result,
                               auto slowIn) {
    if (!result) return;
    std::set<size_t> positions;
    for (const auto& measure : point.measures)
      positions.insert((measure.estimate.*slowIn).begin(), (measure.estimate.*slowIn).end());
    for (const size_t position : positions) {
      const AttemptId attempt = result->runs.at(position).slot.attempt;
      setAside.push_back(
          {{"side", side}, {"attempt_id", attempt}, {"nodes", db.get(attempt).status.nodes}});
    }
  };
  addSlowRuns("current", point.current, &tuning::Estimate::slowInCurrent);
  addSlowRuns("baseline", point.baseline, &tuning::Estimate::slowInBaseline);
  return {{"current", point.current ? point.current->runs.size() : 0},
          {"baseline", point.baseline ? point.baseline->runs.size() : 0},
          {"history", point.historyRuns},
          {"set_aside", std::move(setAside)}};
}

Json itemView(Database& db, const ComparedPoint& compared) {
  const Point& point = compared.either().point;
  const tuning::Estimate& estimate = compared.decidingMeasure().estimate;
  Json measures = Json::object();
  for (const auto& measure : compared.measures) measures[measure.name] = measureView(measure);
  if (point.spec.kind == PointKind::Throughput)
    measures[compared.ttft.name] = measureView(compared.ttft);

  const auto& baseline = compared.baseline;
  Json view = curveOf(point);
  view.update(
      {{"kind", point.spec.kind},
       {"settings", settingsOf(point).json()},
       {"baseline_variant", baseline ? Json(settingsOf(baseline->point).describe()) : Json()},
       {"conc", field(compared.either().measurement().json(), "conc")},
       {"verdict", compared.verdict},
       {"finding", compared.finding},
       {"deciding_measure", compared.decidingMeasure().name},
       {"interval", interval(estimate.interval)},
       {"noise", orNull(estimate.noise)},
       {"runs", runsView(db, compared)},
       {"point_id", compared.current ? Json(compared.current->point.id) : Json()},
       {"baseline_point_id", baseline ? Json(baseline->point.id) : Json()},
       {"baseline_sweep_id", baseline ? Json(baseline->point.sweep) : Json()},
       {"measures", std::move(measures)}});
  return view;
}

}  // namespace

Json comparison(Database& db, const Comparison& comparison) {
  Json counts = Json::object();
  for (const Verdict verdict : allValues<Verdict>())
    counts[nameOf(verdict)] = comparison.count(verdict);
  Json findings = Json::object();
  for (const auto finding : allValues<tuning::Finding>())
    findings[nameOf(finding)] =
        std::ranges::count(comparison.points, finding, &ComparedPoint::finding);
  Json items = Json::array();
  for (const auto& point : comparison.points) items.push_back(itemView(db, point));
  return {{"sweep_id", comparison.sweep},
          {"with", comparison.baselines},
          {"threshold", comparison.threshold},
          {"simulated", comparison.isSimulated},
          {"counts", std::move(counts)},
          {"findings", std::move(findings)},
          {"confirmable", !comparison.runsToConfirm().empty()},
          {"notes", comparison.notes()},
          {"items", std::move(items)}};
}

Json interval(const std::optional<tuning::Interval>& interval) {
  return interval ? Json{{"low", interval->low}, {"high", interval->high}} : Json();
}

}  // namespace sweepd::views
