#include "api/views/comparison.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "api/commands/refusal.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::views {
namespace {

/// A change of exactly the threshold must not pass it by a rounding error.
constexpr double kRoundingMargin = 1e-12;

/// Equal for results that are the same point of two sweeps. It leaves out the image and the flags,
/// since those are what is being compared.
std::string pairingKeyOf(const PointResult& result) {
  const PointSpec& spec = result.point.spec;
  const Measurement& measurement = result.measurement;
  Strings parts{spec.key,
                nameOf(spec.kind),
                spec.row.describeTopology(),
                textOf(measurement.json(), "conc"),
                measurement.task(),
                measurement.metric()};
  for (const auto* key : {"isl", "osl", "scenario-type", "spec-decoding", "kv-offloading"}) {
    parts.push_back(spec.row.text(key));
  }
  parts.push_back(textOf(dig(spec.row.json(), {"kv-offload-backend", "name"})));
  return join(parts, "\n");
}

std::optional<double> valueIn(const std::optional<PointResult>& result, const std::string& name) {
  if (!result) return std::nullopt;
  const auto measures = measuresOf(result->measurement);
  const auto measure = std::ranges::find(measures, name, &Measure::name);
  return measure == measures.end() ? std::nullopt : measure->value;
}

Verdict verdictOf(const ComparedPoint& point, double threshold) {
  if (!point.current) return Verdict::Missing;
  if (!point.baseline) return Verdict::New;
  Verdict verdict = Verdict::Unchanged;
  for (const auto& measure : point.measures) {
    const double change = measure.change.value_or(0);
    if (change < -threshold - kRoundingMargin) return Verdict::Regressed;
    if (change > threshold + kRoundingMargin) verdict = Verdict::Improved;
  }
  return verdict;
}

ComparedPoint comparePoint(std::optional<PointResult> current, std::optional<PointResult> baseline,
                           double threshold) {
  ComparedPoint point{.current = std::move(current), .baseline = std::move(baseline)};
  for (const auto& [name, ignored] : measuresOf(point.either().measurement)) {
    ComparedMeasure measure{name, valueIn(point.current, name), valueIn(point.baseline, name)};
    if (measure.value && measure.baseline && *measure.baseline > 0) {
      measure.change = *measure.value / *measure.baseline - 1;
    }
    point.measures.push_back(std::move(measure));
  }
  point.verdict = verdictOf(point, threshold);
  return point;
}

/// The recipes whose results each sweep published last.
std::map<SweepId, std::set<std::string>> lastPublishedFor(Database& db, const Sweep& sweep) {
  std::map<SweepId, std::set<std::string>> recipesBySweep;
  for (const auto& recipe : store::recipesOf(db, sweep.id)) {
    if (const auto published = store::lastPublished(db, recipe, sweep.id)) {
      recipesBySweep[published->id].insert(recipe);
    }
  }
  return recipesBySweep;
}

Json comparedPoint(const ComparedPoint& compared) {
  Json measures = Json::object();
  for (const auto& measure : compared.measures) {
    measures[measure.name] = {{"value", orNull(measure.value)},
                              {"baseline", orNull(measure.baseline)},
                              {"change", orNull(measure.change)}};
  }
  const Point& point = compared.either().point;
  return {{"key", point.spec.key},
          {"kind", point.spec.kind},
          {"topology", point.spec.row.describeTopology()},
          {"sku", point.routing.sku},
          {"conc", field(compared.either().measurement.json(), "conc")},
          {"verdict", compared.verdict},
          {"point_id", compared.current ? Json(compared.current->point.id) : Json()},
          {"baseline_point_id", compared.baseline ? Json(compared.baseline->point.id) : Json()},
          {"baseline_sweep_id", compared.baseline ? Json(compared.baseline->point.sweep) : Json()},
          {"measures", std::move(measures)}};
}

}  // namespace

const PointResult& ComparedPoint::either() const {
  if (current) return *current;
  if (baseline) return *baseline;
  throw BrokenInvariant("a compared point has no result");
}

int64_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(points, verdict, &ComparedPoint::verdict);
}

std::vector<ComparedPoint> compareResults(std::vector<PointResult> current,
                                          std::vector<PointResult> baseline, double threshold) {
  std::multimap<std::string, PointResult> unpaired;
  for (auto& result : baseline) {
    std::string key = pairingKeyOf(result);
    unpaired.emplace(std::move(key), std::move(result));
  }

  std::vector<ComparedPoint> points;
  for (auto& result : current) {
    const auto [first, end] = unpaired.equal_range(pairingKeyOf(result));
    // Arms that differ only in their settings share a key, and are told apart by those.
    const Environment settings = result.point.spec.row.additionalSettings();
    auto partner = std::find_if(first, end, [&](const auto& other) {
      return other.second.point.spec.row.additionalSettings() == settings;
    });
    if (partner == end) partner = first;
    std::optional<PointResult> paired;
    if (partner != end) paired = std::move(unpaired.extract(partner).mapped());
    points.push_back(comparePoint(std::move(result), std::move(paired), threshold));
  }
  for (auto& [key, result] : unpaired) {
    points.push_back(comparePoint(std::nullopt, std::move(result), threshold));
  }
  return points;
}

Comparison compareSweep(Database& db, const Sweep& sweep, std::optional<SweepId> with,
                        double threshold) {
  Comparison comparison{
      .sweep = sweep.id, .threshold = threshold, .isSimulated = sweep.status.simulated};
  const auto readBaseline = [&](SweepId id) {
    if (findOrRefuse(db, id).status.simulated) comparison.isSimulated = true;
    comparison.baselines.push_back(id);
    return readResults(db, id);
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
  comparison.points = compareResults(readResults(db, sweep.id), std::move(baseline), threshold);
  return comparison;
}

Json comparison(const Comparison& comparison) {
  Json counts = Json::object();
  for (const Verdict verdict : allValues<Verdict>()) {
    counts[nameOf(verdict)] = comparison.count(verdict);
  }
  Json items = Json::array();
  for (const auto& point : comparison.points) items.push_back(comparedPoint(point));
  return {{"sweep_id", comparison.sweep},      {"with", comparison.baselines},
          {"threshold", comparison.threshold}, {"simulated", comparison.isSimulated},
          {"counts", std::move(counts)},       {"items", std::move(items)}};
}

}  // namespace sweepd::views
