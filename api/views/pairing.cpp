#include "api/views/pairing.hpp"

#include <set>

namespace sweepd::views {
namespace {

std::string topologyKeyOf(const PointResult& result) {
  const PointSpec& spec = result.point.spec;
  const Measurement& measurement = result.runs.front().measurement;
  Strings parts{spec.key,
                nameOf(spec.kind),
                spec.row.describeTopology(),
                textOf(measurement.json(), "conc"),
                measurement.task(),
                measurement.metric()};
  for (const auto* key : {"isl", "osl", "scenario-type", "spec-decoding", "kv-offloading"})
    parts.push_back(spec.row.text(key));
  parts.push_back(textOf(dig(spec.row.json(), {"kv-offload-backend", "name"})));
  return join(parts, "\n");
}

/// Of the baseline's results of one topology.
std::optional<size_t> findPartner(const Point& point, const std::vector<PointResult>& baseline,
                                  const std::vector<size_t>& candidates, bool isAlone) {
  const std::string curve = point.spec.row.curveKey();
  const auto findBy = [&](const auto& isSameSettings) -> std::optional<size_t> {
    const auto found = std::ranges::find_if(candidates, [&](size_t candidate) {
      const PointSpec& other = baseline[candidate].point.spec;
      return isSameSettings(other.plan.settings) && other.row.curveKey() == curve;
    });
    return found == candidates.end() ? std::nullopt : std::optional(*found);
  };
  using tuning::Settings;
  const Settings& own = point.spec.plan.settings;
  if (auto same = findBy([&](const Settings& any) { return any.key() == own.key(); })) return same;
  if (auto anyImage = findBy([&](const Settings& any) {
        return any.withoutImage().key() == own.withoutImage().key();
      }))
    return anyImage;
  if (auto committed = findBy([](const Settings& any) { return any.empty(); })) return committed;
  return isAlone && candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

}  // namespace

const PointResult& ResultPair::either() const {
  if (current) return *current;
  if (baseline) return *baseline;
  throw BrokenInvariant("a compared point has no result");
}

std::vector<ResultPair> pairResults(std::vector<PointResult> current,
                                    const std::vector<PointResult>& baseline) {
  std::map<std::string, std::vector<size_t>> baselineByTopology;
  for (size_t i = 0; i < baseline.size(); ++i)
    baselineByTopology[topologyKeyOf(baseline[i])].push_back(i);
  std::map<std::string, int64_t> currentArms;
  for (const auto& result : current) ++currentArms[topologyKeyOf(result)];

  std::vector<ResultPair> pairs;
  std::set<size_t> paired;
  for (auto& result : current) {
    const std::string topology = topologyKeyOf(result);
    const auto partner = findPartner(result.point, baseline, baselineByTopology[topology],
                                     currentArms.at(topology) == 1);
    pairs.push_back(
        {std::move(result), partner ? std::optional(baseline[*partner]) : std::nullopt});
    if (partner) paired.insert(*partner);
  }
  for (size_t i = 0; i < baseline.size(); ++i) {
    if (!paired.contains(i)) pairs.push_back({std::nullopt, baseline[i]});
  }
  return pairs;
}

}  // namespace sweepd::views
