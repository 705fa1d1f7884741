#include "recipes/results/measurement.hpp"

namespace sweepd {

std::optional<int64_t> Measurement::concurrency() const {
  if (!field(published_, "conc").is_number()) return std::nullopt;
  return integerOf(published_, "conc");
}

// A fixed-length row has these at its top, and an agentic one under `request_metrics`.

std::optional<double> Measurement::throughputPerGpu() const {
  if (published_.contains("tput_per_gpu")) return numberOf(published_, "tput_per_gpu");
  return numberOf(dig(published_, {"request_metrics", "throughput", "per_gpu"}), "total_tput_tps");
}

std::optional<double> Measurement::interactivity() const { return latency("median_intvty"); }

std::optional<double> Measurement::latency(const std::string& name) const {
  if (published_.contains(name)) return numberOf(published_, name);
  const size_t divide = name.rfind('_');
  const std::string statistic = name.substr(0, divide);
  return numberOf(dig(published_, {"request_metrics", "latency", name.substr(divide + 1)}),
                  statistic == "median" ? "p50" : statistic);
}

bool Measurement::hasValidPower() const {
  return integerOf(published_, "power_valid") == 1 || isTrue(published_, "power_valid");
}

Strings Measurement::doubts() const {
  Strings doubts;
  for (const auto& doubt : field(published_, "doubts")) doubts.push_back(textOf(doubt));
  return doubts;
}

void Measurement::omitBulk() {
  constexpr size_t kLargestMember = size_t{1} << 20U;
  Strings omitted;
  for (const auto& [key, value] : published_.items()) {
    if (dump(value).size() > kLargestMember) omitted.push_back(key);
  }
  for (const auto& key : omitted) published_.erase(key);
  if (!omitted.empty()) published_["omitted"] = omitted;
}

void Measurement::markSharedServer(int64_t attempt, int64_t position, int64_t points) {
  published_["shared_server"] = {
      {"attempt_id", attempt}, {"position", position}, {"points", points}};
}

}  // namespace sweepd
