#include "recipes/tuning/targets.hpp"

namespace sweepd::tuning {

const Strings& targetMetrics() {
  static const Strings metrics = [] {
    Strings all;
    for (const auto& figure : words("ttft tpot itl e2el intvty")) {
      for (const auto& statistic : words("mean median p75 p90 p95 p99 p99.9"))
        all.push_back(statistic + "_" + figure);
    }
    return all;
  }();
  return metrics;
}

Bound boundOf(const std::string& metric) {
  return metric.ends_with("intvty") ? Bound::Min : Bound::Max;
}

std::optional<bool> meetsAll(const Measurement& measurement, const std::vector<Target>& targets) {
  bool allAreMet = true;
  for (const auto& target : targets) {
    const auto value = measurement.latency(target.metric);
    if (!value) return std::nullopt;
    if (!target.isMetBy(*value)) allAreMet = false;
  }
  return allAreMet;
}

}  // namespace sweepd::tuning
