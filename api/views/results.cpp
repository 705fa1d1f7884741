#include "api/views/results.hpp"

#include <algorithm>

#include "api/views/points.hpp"

namespace sweepd::views {
namespace {

Json annotationOf(const Point& point, const Measurement& measurement) {
  Json view{{"point_id", point.id}};
  view.update(curveOf(point));
  for (const auto& measure : measuresOf(measurement)) view[measure.name] = orNull(measure.value);
  return view;
}

Json spreadOf(const PointResult& result) {
  const std::string measure = measuresOf(result.measurement()).front().name;
  const tuning::Samples samples = samplesOf(result.runs, measure);
  Json view{{"count", result.runs.size()}, {"measure", measure}};
  if (samples.empty()) return view;
  view.update({{"spread", tuning::deviationOf(samples) / tuning::meanOf(samples)},
               {"min", std::ranges::min(samples)},
               {"max", std::ranges::max(samples)}});
  return view;
}

Json rowOf(const Point& point, const Measurement& measurement, const RowOptions& options) {
  Json row = measurement.json();
  if (point.is(PointState::Reused)) row["reused_from"] = resultSource(point.status.source);
  if (const auto settings = settingsOf(point); !settings.empty()) row["settings"] = settings.json();
  if (options.annotate) row["sweepd"] = annotationOf(point, measurement);
  return row;
}

}  // namespace

Json results(Database& db, const std::vector<PointResult>& results, const RowOptions& options) {
  Json rows = Json::array();
  for (const auto& result : results) {
    if (!options.showsAllRuns) {
      rows.push_back(rowOf(result.point, result.measurement(), options));
      if (result.runs.size() > 1) rows.back()["repeats"] = spreadOf(result);
      continue;
    }
    int64_t number = 0;
    for (const auto& [slot, measurement] : result.runs) {
      rows.push_back(rowOf(result.point, measurement, options));
      rows.back()["repeat"] = {{"number", ++number},
                               {"attempt_id", slot.attempt},
                               {"nodes", db.get(slot.attempt).status.nodes}};
    }
  }
  return rows;
}

Json curveOf(const Point& point) {
  return {{"key", point.spec.key},
          {"arm", point.spec.arm.digest()},
          {"topology", point.spec.row.describeTopology()},
          {"variant", settingsOf(point).describe()},
          {"sku", point.routing.sku}};
}

}  // namespace sweepd::views
