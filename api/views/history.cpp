#include "api/views/history.hpp"

#include <algorithm>

#include "api/views/common.hpp"
#include "api/views/results.hpp"
#include "recipes/hash/sha256.hpp"
#include "recipes/tuning/steps.hpp"
#include "store/model/sweep.hpp"
#include "store/queries/runs.hpp"

namespace sweepd::views {
namespace {

/// One point's results over time.
struct Series {
  std::string curve;
  int64_t conc = 0;
  std::vector<PointResult> results;
};

/// It leaves out the image, so that a series goes on after an upgrade.
std::string curveKeyOf(const PointResult& result) {
  const Measurement& measurement = result.measurement();
  const Strings parts{result.point.spec.row.curveKey(), result.point.routing.sku,
                      measurement.task(), measurement.metric(), textOf(measurement.isSimulated())};
  constexpr size_t kDigits = 16;
  return sha256(join(parts, "\n")).substr(0, kDigits);
}

class HistoryReader {
 public:
  explicit HistoryReader(Database& db) : db_(db) {}

  /// Curves in the order in which they first appear, each in ascending concurrency.
  std::vector<Series> read(const HistoryFilter& filter) {
    std::map<std::string, size_t> curveOrder;
    std::map<std::pair<size_t, int64_t>, Series> ordered;
    for (const PointId id : store::measuredPointsOf(db_, filter.recipe, filter.sweeps)) {
      const Point point = db_.get(id);
      const bool isWanted =
          point.spec.kind == filter.kind &&
          lowercase(filter.sku.value_or(point.routing.sku)) == lowercase(point.routing.sku);
      if (!isWanted) continue;
      for (auto& result : readResults(db_, std::array{id}, LaterRuns::Included)) {
        const int64_t conc = result.measurement().concurrency().value_or(point.spec.conc);
        if (filter.conc.value_or(conc) != conc) continue;
        const std::string curve = curveKeyOf(result);
        const size_t order = curveOrder.try_emplace(curve, curveOrder.size()).first->second;
        ordered.try_emplace({order, conc}, Series{curve, conc})
            .first->second.results.push_back(std::move(result));
      }
    }
    std::vector<Series> all;
    for (auto& [position, series] : ordered) all.push_back(std::move(series));
    return all;
  }

  void addRows(const Series& series, Json& rows) {
    tuning::Samples values;
    for (const auto& result : series.results)
      values.push_back(measuresOf(result.measurement()).front().value.value_or(0));
    const auto steps =
        std::ranges::min(values) > 0 ? tuning::findSteps(values) : std::vector<tuning::Step>();
    for (size_t i = 0; i < series.results.size(); ++i) {
      const auto step = std::ranges::find(steps, i, &tuning::Step::position);
      const auto imageAt = [&](size_t position) {
        return series.results[position].point.spec.row.image();
      };
      Json row = rowOf(series, series.results[i]);
      row["image_changed"] = i > 0 && imageAt(i) != imageAt(i - 1);
      row["step"] = step == steps.end() ? Json() : Json(step->change);
      rows.push_back(std::move(row));
    }
  }

 private:
  const Sweep& sweepOf(const Point& point) {
    if (!sweeps_.contains(point.sweep)) sweeps_.emplace(point.sweep, db_.get(point.sweep));
    return sweeps_.at(point.sweep);
  }

  Json rowOf(const Series& series, const PointResult& result) {
    const Point& point = result.point;
    const Measurement& measurement = result.measurement();
    const Sweep& sweep = sweepOf(point);
    Json row = curveOf(point);
    row.erase("arm");
    row.update({{"curve", series.curve},
                {"conc", series.conc},
                {"sweep_id", point.sweep},
                {"point_id", point.id},
                {"commit", orNull(sweep.spec.commit)},
                {"pr", orNull(sweep.spec.pr)},
                {"published", sweep.status.publishedAt.has_value()},
                {"measured_at", timestamp(point.status.endedAt)},
                {"image", point.spec.row.image()},
                {"runs", result.runs.size()},
                {"simulated", measurement.isSimulated()}});
    for (const auto& measure : measuresOf(measurement)) row[measure.name] = orNull(measure.value);
    if (point.spec.kind == PointKind::Eval) {
      row.update({{"task", measurement.task()}, {"metric", measurement.metric()}});
    } else {
      row["median_ttft"] = orNull(measurement.latency("median_ttft"));
    }
    return row;
  }

  Database& db_;
  std::map<SweepId, Sweep> sweeps_;
};

}  // namespace

Json history(Database& db, const HistoryFilter& filter) {
  HistoryReader reader(db);
  Json rows = Json::array();
  for (const auto& series : reader.read(filter)) reader.addRows(series, rows);
  return rows;
}

}  // namespace sweepd::views
