// What the agent decides for a compiled recipe.
#include "cluster/agent/decide/placeholders.hpp"
#include "cluster/agent/decide/port_plan.hpp"
#include "cluster/agent/decide/power_package.hpp"
#include "cluster/agent/worker/task_lines.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd::agent {
namespace {

TEST(PortPlan, KeepsSpansWholeAndClearOfWhatIsRefused) {
  const std::vector<PortBlock> blocks{{"wide", {0, 1}, {0, 1, 5}}, {"one", {0}, {0}}};
  const PortPlan plan = planPorts(blocks, {100, 109}, {101, 107}, 0).value();
  EXPECT_EQ(plan.numbers.at("wide"), 103);
  EXPECT_THAT(plan.portsByNode.at(0), ElementsAre(103, 104, 105, 108));
  EXPECT_THAT(plan.portsByNode.at(1), ElementsAre(103, 104, 108));
  EXPECT_FALSE(planPorts(blocks, {100, 104}, {}, 0));
}

TEST(PortPlan, FitsATightRangeFromAnyShiftAndRepeatsNumbersOnlyAcrossNodes) {
  const std::vector<PortBlock> blocks{
      {"a", {0}, {0, 1}}, {"b", {0}, {0, 1}}, {"c", {1}, {0, 1, 2, 3}}};
  for (size_t shift = 0; shift < 8; ++shift) {
    const PortPlan plan = planPorts(blocks, {100, 103}, {}, shift).value();
    EXPECT_THAT(plan.portsByNode.at(0), ElementsAre(100, 101, 102, 103));
    EXPECT_EQ(plan.numbers.at("c"), 100);
  }
}

TEST(Placeholders, AreReplacedAndOtherTextStays) {
  const Strings argv{"/model", "/models",    "<ip:0>:<port:a>", "<think><port:a></think>",
                     "a<b",    "<model-dir>"};
  const auto resolvedWith = [&](const std::optional<std::string>& copy) {
    Spec spec{.processes = {{.program = Program{.argv = argv}}}};
    const Allocation allocation{.nodes = {{.modelPath = copy}}};
    resolvePlaceholders(spec, withAllocation({.ports = {{"a", 7}}, .ips = {"10.0.0.1"}},
                                             {.modelId = "org/m"}, allocation));
    return spec.processes[0].program.value_or(Program{}).argv;
  };
  EXPECT_THAT(resolvedWith(std::nullopt),
              ElementsAre("org/m", "/models", "10.0.0.1:7", "<think>7</think>", "a<b", "m"));
  EXPECT_EQ(resolvedWith("/nvme/w").front(), "/model");
  EXPECT_EQ(resolvedWith("/nvme/w").back(), "w");
  EXPECT_EQ(resolvedWith("/hub/models--m/snapshots/abc").front(), "/hub/models--m/snapshots/abc");
}

TEST(Folders, OnlyWholePathsAreTranslated) {
  const Folders folders{{"/logs", "/w/logs"}, {"/configs", "/w/c"}, {"/configs/wheels", "/cache"}};
  EXPECT_EQ(
      withHostPaths("-c /logs/a:/configs/wheels/b X=/configs /logs2 /var/logs ${A}/logs", folders),
      "-c /w/logs/a:/cache/b X=/w/c /logs2 /var/logs ${A}/logs");
}

TEST(TaskReports, MixedLinesArePutTogetherAndTheTaskWithACauseSpeaks) {
  const WorkReport bystander{.activity = {.steps = 2},
                             .log = {.lastLines = {std::string(3000, 'a')}},
                             .ended = true,
                             .exitCode = 9};
  const WorkReport culprit{.activity = {.steps = 3},
                           .log = {.namesCause = true,
                                   .finding = Failure{Cause::GpuOutOfMemory},
                                   .lastLines = {std::string(3000, 'b')}},
                           .ended = true,
                           .exitCode = 1};
  TaskReports tasks;
  tasks.takeLine("pyxis: imported docker image");
  tasks.takeLine(split(taskLines(0, {.activity = {.steps = 1}}), '\n').front());
  const Strings first = split(taskLines(1, bystander), '\n');
  const Strings second = split(taskLines(5, culprit), '\n');
  for (size_t i = 0; i < std::max(first.size(), second.size()); ++i) {
    if (i < first.size()) tasks.takeLine(first[i]);
    if (i < second.size()) tasks.takeLine(second[i]);
  }
  EXPECT_EQ(tasks.speaker(), 5);
  EXPECT_EQ(tasks.merged().exitCode, 1);
  EXPECT_EQ(tasks.merged().activity.steps, 6);
}

TEST(Power, AReadingThatIsNoNumberIsLeftOut) {
  const auto nvidia = parseNvidiaPower("0, GPU-a, 71.25\n1, GPU-b, [N/A]\n");
  ASSERT_EQ(nvidia.size(), 1);
  EXPECT_EQ(nvidia[0].watts, 71.25);
  const auto amd = parseAmdPower("gpu,socket_power,gfx_voltage\n0,N/A,1\n1,140,N/A\n");
  ASSERT_EQ(amd.size(), 1);
  EXPECT_EQ(amd[0].index, "1");
}

TEST(Power, AWindowIsValidOnlyWhenSamplesEncloseItWithoutAGap) {
  const auto manifestOf = [](const std::vector<int>& seconds) {
    NodePower node{.name = "n"};
    for (const int second : seconds) {
      for (const int64_t gpu : {0, 1}) {
        node.samples.push_back({Time(second * 1s), gpu, "GPU-" + std::to_string(gpu), 400});
      }
    }
    const Json window{{"status", "completed"},
                      {"benchmark_start_time_unix", 10.5},
                      {"benchmark_end_time_unix", 14.5}};
    return packagePower({.powered = {{.gpus = {1}, .role = "agg"}}}, {node}, {{"r.json", window}})
        .manifest;
  };
  const Json valid = manifestOf({1, 10, 12, 13, 15});
  EXPECT_EQ(valid["publication_valid"], true);
  EXPECT_EQ(valid["sample_row_count"], 5);
  EXPECT_EQ(dump(valid["window_validations"][0]["per_device_max_sample_gap_seconds"]),
            R"({"n/GPU-1":2.0})");
  EXPECT_EQ(manifestOf({10, 14, 15})["window_validations"][0]["reason_codes"][0],
            "sample_gap_exceeded");
  EXPECT_EQ(manifestOf({11, 13, 15})["publication_valid"], false);
  EXPECT_EQ(manifestOf({10, 12, 14})["publication_valid"], false);
}

}  // namespace
}  // namespace sweepd::agent
