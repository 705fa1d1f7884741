#include "api/views/variants.hpp"

#include <algorithm>

#include "api/views/common.hpp"
#include "api/views/findings.hpp"
#include "api/views/results.hpp"

namespace sweepd::views {
namespace {

constexpr auto kRankedMeasure = "throughput_per_gpu";

using Ranking = std::vector<PointResult>;

/// Only of points with several variants, in the order of the plan.
std::vector<Ranking> rankingsIn(std::vector<PointResult> results) {
  std::vector<Ranking> rankings;
  std::map<std::string, size_t> positions;
  for (auto& result : results) {
    const PointSpec& spec = result.point.spec;
    if (spec.kind != PointKind::Throughput || spec.plan.settings.empty() || spec.plan.search)
      continue;
    const std::string key =
        spec.key + spec.row.curveKey() + textOf(result.measurement().json(), "conc");
    const auto [position, isNew] = positions.try_emplace(key, rankings.size());
    if (isNew) rankings.emplace_back();
    rankings[position->second].push_back(std::move(result));
  }
  std::erase_if(rankings, [](const Ranking& ranking) {
    return ranking.size() < 2 || std::ranges::any_of(ranking, [](const PointResult& any) {
             return samplesOf(any.runs, kRankedMeasure).empty();
           });
  });
  for (auto& ranking : rankings) {
    std::ranges::stable_sort(ranking, std::greater(), [](const PointResult& any) {
      return any.measurement().throughputPerGpu();
    });
  }
  return rankings;
}

Json rankingView(const Ranking& ranking, const tuning::Estimate& lead) {
  const auto throughputOf = [](const PointResult& result) {
    return result.measurement().throughputPerGpu().value_or(0);
  };
  Json variants = Json::array();
  for (const auto& result : ranking) {
    const tuning::Samples samples = samplesOf(result.runs, kRankedMeasure);
    variants.push_back({{"rank", variants.size() + 1},
                        {"point_id", result.point.id},
                        {"variant", result.point.spec.plan.settings.describe()},
                        {"settings", result.point.spec.plan.settings.json()},
                        {"throughput_per_gpu", throughputOf(result)},
                        {"min", std::ranges::min(samples)},
                        {"max", std::ranges::max(samples)},
                        {"change", throughputOf(result) / throughputOf(ranking.front()) - 1},
                        {"interactivity", orNull(result.measurement().interactivity())},
                        {"runs", result.runs.size()}});
  }
  const Point& best = ranking.front().point;
  return {{"key", best.spec.key},
          {"topology", best.spec.row.describeTopology()},
          {"sku", best.routing.sku},
          {"conc", orNull(ranking.front().measurement().concurrency())},
          {"lead", throughputOf(ranking[0]) / throughputOf(ranking[1]) - 1},
          {"interval", interval(lead.interval)},
          {"within_noise", lead.interval ? Json(lead.interval->low <= 0) : Json()},
          {"variants", std::move(variants)}};
}

}  // namespace

Json variants(Database& db, SweepId sweep) {
  const auto rankings = rankingsIn(readResults(db, sweep, LaterRuns::Included));
  std::vector<tuning::Trial> trials;
  for (const auto& ranking : rankings) {
    trials.push_back({.current = samplesOf(ranking[0].runs, kRankedMeasure),
                      .baseline = samplesOf(ranking[1].runs, kRankedMeasure),
                      .group = tuning::noiseGroupOf(kRankedMeasure, ranking[0].point.spec.conc)});
  }
  const auto leads = tuning::judgeTrials(trials, tuning::kDefaultThreshold);
  Json items = Json::array();
  for (size_t i = 0; i < rankings.size(); ++i) items.push_back(rankingView(rankings[i], leads[i]));
  return wholeList(std::move(items));
}

}  // namespace sweepd::views
