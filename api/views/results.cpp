#include "api/views/results.hpp"

#include "api/views/points.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::views {
namespace {

Json annotationOf(const PointResult& result) {
  const Point& point = result.point;
  Json view{{"point_id", point.id},
            {"key", point.spec.key},
            {"arm", point.spec.arm.digest()},
            {"topology", point.spec.row.describeTopology()},
            {"sku", point.routing.sku}};
  for (const auto& measure : measuresOf(result.measurement)) {
    view[measure.name] = orNull(measure.value);
  }
  return view;
}

}  // namespace

std::vector<PointResult> readResults(Database& db, SweepId sweep, std::optional<PointKind> kind) {
  return readResults(db, store::pointsWithResults(db, sweep, kind));
}

std::vector<PointResult> readResults(Database& db, std::span<const PointId> points) {
  std::vector<PointResult> results;
  for (const PointId id : points) {
    const Point point = db.get(id);
    for (auto& measurement : store::resultOf(db, point)) {
      results.push_back({point, std::move(measurement)});
    }
  }
  return results;
}

std::vector<Measure> measuresOf(const Measurement& measurement) {
  if (measurement.score()) return {{"score", measurement.score()}};
  return {{"throughput_per_gpu", measurement.throughputPerGpu()},
          {"interactivity", measurement.interactivity()}};
}

Json results(const std::vector<PointResult>& results, bool annotate) {
  Json rows = Json::array();
  for (const auto& result : results) {
    Json row = result.measurement.json();
    if (result.point.is(PointState::Reused)) {
      row["reused_from"] = resultSource(result.point.status.source);
    }
    if (annotate) row["sweepd"] = annotationOf(result);
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace sweepd::views
