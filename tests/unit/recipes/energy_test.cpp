#include "recipes/results/energy.hpp"

#include <gmock/gmock.h>

namespace sweepd {
namespace {

/// Ten seconds, in which the power readings rise by 10 W a second and the counter by 200 J.
GpuEnergyLog steadyGpu(bool hasCounter, const std::string& role = "") {
  GpuEnergyLog gpu{.node = "n1", .role = role};
  for (int second = 0; second <= 10; ++second) {
    gpu.readings.push_back({Time(1000s + second * 1s), 100.0 + 10 * second,
                            hasCounter ? std::optional(5000.0 + 200 * second) : std::nullopt});
  }
  return gpu;
}

Json clientBetween(double start, double end) {
  return {{"benchmark_start_time_unix", start},
          {"benchmark_end_time_unix", end},
          {"duration", end - start},
          {"completed", 10},
          {"total_input_tokens", 300},
          {"total_output_tokens", 100}};
}

Row rowOfGpus(int gpus) { return Row(Json{{"tp", gpus}}); }

TEST(Energy, TakesTheCounterBetweenTheClientsStartAndEnd) {
  const Json fields =
      powerFields({steadyGpu(true), steadyGpu(true)}, clientBetween(1002.5, 1007.5), rowOfGpus(2));
  EXPECT_EQ(textOf(fields, "power_source"), "nvml-energy-counter");
  EXPECT_NEAR(fields.at("total_gpu_energy_j"), 2000, 1e-6);
  EXPECT_NEAR(fields.at("avg_power_w"), 200, 1e-6);
  EXPECT_NEAR(fields.at("joules_per_output_token"), 20, 1e-6);
  EXPECT_NEAR(fields.at("joules_per_total_token"), 5, 1e-6);
}

TEST(Energy, IntegratesPowerWithoutACounter) {
  const Json fields = powerFields({steadyGpu(false)}, clientBetween(1002.5, 1007.5), rowOfGpus(1));
  EXPECT_EQ(textOf(fields, "power_source"), "sampled-power");
  EXPECT_NEAR(fields.at("avg_power_w"), 150, 1e-6);
}

TEST(Energy, SplitsADisaggregatedRowByRole) {
  const Row row(Json{{"disagg", true}, {"prefill", {{"tp", 1}}}, {"decode", {{"tp", 2}}}});
  const Json fields = powerFields(
      {steadyGpu(true, "prefill"), steadyGpu(true, "decode"), steadyGpu(true, "decode")},
      clientBetween(1001, 1002), row);
  EXPECT_NEAR(fields.at("prefill_gpu_energy_j"), 200, 1e-6);
  EXPECT_NEAR(fields.at("decode_joules_per_output_token"), 4, 1e-6);
}

TEST(Energy, GivesNoFigureRatherThanAWrongOne) {
  const Json client = clientBetween(1001, 1009);
  GpuEnergyLog withGap = steadyGpu(true);
  withGap.readings.erase(withGap.readings.begin() + 3, withGap.readings.begin() + 7);
  GpuEnergyLog reset = steadyGpu(true);
  reset.readings[5].joules = 1;
  Json longer = client;
  longer["duration"] = 4;

  for (const Json& fields :
       {powerFields({withGap}, client, rowOfGpus(1)), powerFields({reset}, client, rowOfGpus(1)),
        powerFields({steadyGpu(true)}, client, rowOfGpus(2)),
        powerFields({steadyGpu(true)}, longer, rowOfGpus(1)),
        powerFields({steadyGpu(true)}, clientBetween(999, 1005), rowOfGpus(1)),
        powerFields({steadyGpu(true)}, {{"duration", 5}}, rowOfGpus(1))}) {
    EXPECT_EQ(fields.at("power_valid"), 0) << fields;
    EXPECT_FALSE(fields.contains("avg_power_w")) << fields;
  }
}

}  // namespace
}  // namespace sweepd
