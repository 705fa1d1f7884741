#include "api/views/results.hpp"

#include "api/views/records.hpp"
#include "recipes/results/results.hpp"
#include "recipes/row/row.hpp"
#include "store/sweeps.hpp"

namespace sweepd::views {
namespace {

Json numberOrNull(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

void forEachResult(Database& db, const store::Filter& filter,
                   const std::function<void(const Point&, Json&)>& visit) {
  for (const auto& point : store::listPoints(db, filter)) {
    if (!point.hasResult()) continue;
    for (auto& row : store::resultOf(db, point.attemptId, point.slot)) visit(point, row);
  }
}

/// What makes two results the same point of two sweeps. A new image or new flags are what is being
/// compared.
std::string placeOf(const Point& point, const Json& published) {
  Strings parts{point.key,
                point.kind,
                describeTopology(point.row),
                textOf(published, "conc"),
                textOf(published, "task"),
                textOf(published, "metric")};
  for (const auto* key : {"isl", "osl", "scenario-type", "spec-decoding", "kv-offloading"}) {
    parts.push_back(textOf(point.row, key));
  }
  parts.push_back(textOf(dig(point.row, {"kv-offload-backend", "name"})));
  return join(parts, "\n");
}

struct Measured {
  Point point;
  Json published;
};

Json measuresOf(const Json& published) {
  if (published.contains("score")) return {{"score", published["score"]}};
  return {{"throughput_per_gpu", numberOrNull(throughputPerGpu(published))},
          {"interactivity", numberOrNull(interactivity(published))}};
}

Json compareOne(const Measured* now, const Measured* before, double threshold) {
  const Measured& any = now != nullptr ? *now : *before;
  Json item{{"key", any.point.key},
            {"kind", any.point.kind},
            {"topology", describeTopology(any.point.row)},
            {"sku", any.point.sku},
            {"conc", field(any.published, "conc")},
            {"verdict", "unchanged"},
            {"point_id", now != nullptr ? Json(now->point.id) : Json()},
            {"baseline_point_id", before != nullptr ? Json(before->point.id) : Json()},
            {"baseline_sweep_id", before != nullptr ? Json(before->point.sweepId) : Json()},
            {"measures", Json::object()}};
  const Json values = now != nullptr ? measuresOf(now->published) : Json();
  const Json baselines = before != nullptr ? measuresOf(before->published) : Json();
  for (const auto& [name, ignored] : (now != nullptr ? values : baselines).items()) {
    const Json& value = field(values, name);
    const Json& baseline = field(baselines, name);
    const bool comparable = value.is_number() && baseline.is_number() && baseline > 0;
    const double change = comparable ? value.get<double>() / baseline.get<double>() - 1 : 0;
    item["measures"][name] = {
        {"value", value}, {"baseline", baseline}, {"change", comparable ? Json(change) : Json()}};
    if (change < -threshold - 1e-12) item["verdict"] = "regressed";
    if (change > threshold + 1e-12 && item["verdict"] != "regressed") item["verdict"] = "improved";
  }
  if (now == nullptr || before == nullptr) item["verdict"] = now == nullptr ? "missing" : "new";
  return item;
}

}  // namespace

Json results(Database& db, int64_t sweepId, const std::string& kind, bool annotate) {
  Json rows = Json::array();
  forEachResult(db, {.sweepId = sweepId, .kind = kind}, [&](const Point& point, Json& row) {
    if (point.state == state::kReused) row["reused_from"] = source(point);
    if (annotate) {
      row["sweepd"] = {{"point_id", point.id},
                       {"key", point.key},
                       {"arm", point.arm},
                       {"topology", describeTopology(point.row)},
                       {"sku", point.sku}};
      row["sweepd"].update(measuresOf(row));
    }
    rows.push_back(std::move(row));
  });
  return rows;
}

Json compare(Database& db, const Sweep& sweep, int64_t with, double threshold) {
  std::set<std::string> keys;
  for (const auto& point : store::listPoints(db, {.sweepId = sweep.id})) keys.insert(point.key);
  std::map<int64_t, std::set<std::string>> baselines;
  if (with > 0) baselines[findOrRefuse<Sweep>(db, with).id];
  for (const auto& key : with > 0 ? std::set<std::string>{} : keys) {
    if (const auto published = store::lastPublished(db, key, sweep.id)) {
      baselines[published->id].insert(key);
    }
  }
  Json reply{{"sweep_id", sweep.id},         {"with", Json::array()},    {"threshold", threshold},
             {"simulated", sweep.simulated}, {"counts", Json::object()}, {"items", Json::array()}};
  std::multimap<std::string, Measured> before;
  for (const auto& baseline : baselines) {
    reply["with"].push_back(baseline.first);
    if (db.get<Sweep>(baseline.first).simulated) reply["simulated"] = true;
    forEachResult(db, {.sweepId = baseline.first}, [&](const Point& point, Json& row) {
      if (with > 0 || baseline.second.contains(point.key)) {
        before.emplace(placeOf(point, row), Measured{point, row});
      }
    });
  }
  Json& items = reply["items"];
  forEachResult(db, {.sweepId = sweep.id}, [&](const Point& point, Json& row) {
    const Measured now{point, row};
    // Arms that differ only in their settings share a place, and are then told apart by those.
    const auto [first, end] = before.equal_range(placeOf(point, row));
    auto match = std::find_if(first, end, [&](const auto& other) {
      return additionalSettings(other.second.point.row) == additionalSettings(point.row);
    });
    if (match == end) match = first;
    items.push_back(compareOne(&now, match == end ? nullptr : &match->second, threshold));
    if (match != end) before.erase(match);
  });
  for (const auto& [place, measured] : before) {
    items.push_back(compareOne(nullptr, &measured, threshold));
  }
  for (const auto* verdict : {"regressed", "improved", "unchanged", "new", "missing"}) {
    reply["counts"][verdict] = std::count_if(
        items.begin(), items.end(), [&](const Json& item) { return item["verdict"] == verdict; });
  }
  return reply;
}

}  // namespace sweepd::views
