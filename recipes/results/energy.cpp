#include "recipes/results/energy.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

// The limits of InferenceX's own power processor.
constexpr Seconds kLongestGap = 3s;
constexpr Seconds kLeastWindowSlack = 500ms;
constexpr double kWindowSlackShare = 0.01;
/// A power reading is an average over about a second.
constexpr Seconds kShortWindow = 30s;

class NoEnergyFigure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// In seconds since the epoch.
struct ClientWindow {
  double start = 0;
  double end = 0;

  [[nodiscard]] Seconds length() const { return Seconds(end - start); }
};

double timeOf(const EnergyReading& reading) { return inSeconds(reading.at.time_since_epoch()); }

ClientWindow windowOf(const Json& raw) {
  const auto start = numberOf(raw, "benchmark_start_time_unix");
  const auto end = numberOf(raw, "benchmark_end_time_unix");
  if (!start || !end || !(*start < *end))
    throw NoEnergyFigure("the client does not say when it measured");
  const ClientWindow window{*start, *end};
  const Seconds duration(numberOf(raw, "duration").value_or(window.length().count()));
  if (abs(window.length() - duration) > std::max(kLeastWindowSlack, duration * kWindowSlackShare)) {
    throw NoEnergyFigure("the client's start and end disagree with its duration");
  }
  return window;
}

/// From the last before the window to the first after it.
std::span<const EnergyReading> readingsAround(const GpuEnergyLog& gpu, const ClientWindow& window) {
  const auto afterStart = std::ranges::upper_bound(gpu.readings, window.start, {}, timeOf);
  const auto last = std::ranges::lower_bound(gpu.readings, window.end, {}, timeOf);
  if (afterStart == gpu.readings.begin() || last == gpu.readings.end()) {
    throw NoEnergyFigure("the readings on " + gpu.node + " do not cover the client's window");
  }
  return {afterStart - 1, last + 1};
}

/// Of the part of the time between two readings that lies in the window.
double joulesBetween(const EnergyReading& first, const EnergyReading& second,
                     const ClientWindow& window, bool usesCounter) {
  const double gap = timeOf(second) - timeOf(first);
  if (gap <= 0 || Seconds(gap) > kLongestGap)
    throw NoEnergyFigure(fmt::format("two readings are {:.1f} s apart", gap));
  const double from = std::max(timeOf(first), window.start);
  const double to = std::min(timeOf(second), window.end);
  if (!usesCounter) {
    const double middle = (std::midpoint(from, to) - timeOf(first)) / gap;
    return std::lerp(first.watts, second.watts, middle) * (to - from);
  }
  const double counted = second.joules.value_or(0) - first.joules.value_or(0);
  if (counted < 0) throw NoEnergyFigure("a GPU's energy counter fell");
  return counted * (to - from) / gap;
}

/// Some GPUs have a counter that never moves.
bool hasWorkingCounter(const GpuEnergyLog& gpu) {
  const bool isAlwaysRead = std::ranges::all_of(
      gpu.readings, [](const EnergyReading& any) { return any.joules.has_value(); });
  return isAlwaysRead && !gpu.readings.empty() &&
         gpu.readings.front().joules != gpu.readings.back().joules;
}

double joulesOf(const GpuEnergyLog& gpu, const ClientWindow& window, bool usesCounter) {
  const auto readings = readingsAround(gpu, window);
  double joules = 0;
  for (size_t i = 1; i < readings.size(); ++i)
    joules += joulesBetween(readings[i - 1], readings[i], window, usesCounter);
  if (joules <= 0) throw NoEnergyFigure("a GPU reports no power");
  return joules;
}

void addRatio(Json& fields, const std::string& name, double joules, double count) {
  if (count > 0) fields[name] = joules / count;
}

struct Consumption {
  double joules = 0;
  double gpus = 0;
};

Json figuresOf(const EnergyLog& log, const Json& raw, const Row& row) {
  if (std::ssize(log) != row.gpus()) {
    throw NoEnergyFigure(
        fmt::format("{} GPUs were read, and the point has {}", log.size(), row.gpus()));
  }
  const ClientWindow window = windowOf(raw);
  const double seconds = window.length().count();
  const bool usesCounter = std::ranges::all_of(log, hasWorkingCounter);
  double joules = 0;
  std::map<std::string, Consumption> byRole;
  for (const auto& gpu : log) {
    const double own = joulesOf(gpu, window, usesCounter);
    joules += own;
    byRole[gpu.role].joules += own;
    ++byRole[gpu.role].gpus;
  }

  Json fields{{"power_valid", 1},
              {"power_metric_schema_version", 2},
              {"power_source", usesCounter ? "nvml-energy-counter" : "sampled-power"},
              {"avg_power_w", joules / seconds / static_cast<double>(log.size())},
              {"avg_total_gpu_power_w", joules / seconds},
              {"total_gpu_energy_j", joules}};
  const double input = numberOf(raw, "total_input_tokens").value_or(0);
  const double output = numberOf(raw, "total_output_tokens").value_or(0);
  addRatio(fields, "joules_per_successful_query", joules, numberOf(raw, "completed").value_or(0));
  addRatio(fields, "joules_per_input_token", joules, input);
  addRatio(fields, "joules_per_output_token", joules, output);
  addRatio(fields, "joules_per_total_token", joules, input > 0 ? input + output : 0);
  if (row.isDisaggregated() && keysOf(byRole) == Strings{"decode", "prefill"}) {
    for (const auto& [role, used] : byRole) {
      fields[role + "_gpu_energy_j"] = used.joules;
      fields[role + "_avg_power_w"] = used.joules / seconds / used.gpus;
    }
    addRatio(fields, "prefill_joules_per_input_token", byRole.at("prefill").joules, input);
    addRatio(fields, "decode_joules_per_output_token", byRole.at("decode").joules, output);
  }
  if (window.length() < kShortWindow) fields["power_note"] = "the client's window is under 30 s";
  return fields;
}

}  // namespace

Json powerFields(const EnergyLog& log, const Json& raw, const Row& row) {
  try {
    return figuresOf(log, raw, row);
  } catch (const NoEnergyFigure& reason) {
    return {{"power_valid", 0}, {"power_note", reason.what()}};
  }
}

}  // namespace sweepd
