#include "cluster/agent/node/gpus.hpp"
#include "daemon/policy/survey_findings.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(Survey, AGpuIsOfItsSkuOnlyByItsWholeModel) {
  EXPECT_EQ(isGpuOfSku("NVIDIA H100 80GB HBM3", "h100-dgxc"), true);
  EXPECT_EQ(isGpuOfSku("AMD Instinct MI355 OAM", "mi355x"), true);
  EXPECT_EQ(isGpuOfSku("NVIDIA GB200", "b200"), false);
  EXPECT_EQ(isGpuOfSku("NVIDIA H20", "h200"), false);
  EXPECT_EQ(isGpuOfSku("NVIDIA L40S", "h200"), false);
  EXPECT_EQ(isGpuOfSku("NVIDIA H200", "pool100"), std::nullopt);
  EXPECT_EQ(isGpuOfSku("NVIDIA H200", "local"), std::nullopt);
  EXPECT_EQ(isGpuOfSku("NVIDIA Graphics Device", "gb300"), std::nullopt);
}

TEST(Survey, NamesWhatNoTestClusterCanShow) {
  const Pool pool{.name = "h200", .backend = &slurmBackend(), .sku = "h200", .gpusPerNode = 1};
  const PlaceFacts healthy{.gpus = {{"NVIDIA H200"}},
                           .cpus = 64,
                           .cpusOfNode = 64,
                           .memoryMib = 1000,
                           .memoryMibOfNode = 1000,
                           .paths = {{"/tmp", {.freeBytes = INT64_MAX}}},
                           .versions = {{"bash", "5"}},
                           .freePorts = 1000,
                           .ip = "10.0.0.1"};
  const auto findingsOf = [&](const NodeSurvey& node) {
    Problems problems;
    judgeSurvey(pool, node, {.gpusPerNode = 1}, problems);
    return allText(problems);
  };
  NodeSurvey node{.name = "n1", .host = healthy, .container = healthy};
  EXPECT_EQ(findingsOf(node), "");

  EXPECT_THAT(findingsOf({.host = {.gpuError = "version mismatch", .hasGpuTool = true}}),
              HasSubstr("have its driver mended"));

  node.host.peerError = "no answer in 5 s";
  node.container = PlaceFacts{.gpuError = "no nvidia-smi",
                              .cpus = 64,
                              .cpusOfNode = 64,
                              .memoryMib = 100,
                              .memoryMibOfNode = 1000,
                              .lockableKib = 8192};
  EXPECT_THAT(findingsOf(node),
              AllOf(HasSubstr("open `ports` between the nodes"),
                    HasSubstr("NVIDIA_VISIBLE_DEVICES"), HasSubstr("gets 100 MiB of 1000 MiB"),
                    HasSubstr("LimitMEMLOCK"), HasSubstr("has no bash")));
}

TEST(Devices, OnlyAmdHardwareCountsCudasListWithinRocms) {
  const auto narrowedOn = [](agent::GpuVendor vendor) {
    Environment env{{"CUDA_VISIBLE_DEVICES", "4,5,6,7"}, {"ROCR_VISIBLE_DEVICES", "4,5,6,7"}};
    agent::selectDevices({2, 3}, {}, env, vendor);
    return env;
  };
  EXPECT_EQ(narrowedOn(agent::GpuVendor::Nvidia), (Environment{{"CUDA_VISIBLE_DEVICES", "6,7"}}));
  EXPECT_EQ(narrowedOn(agent::GpuVendor::Amd),
            (Environment{{"CUDA_VISIBLE_DEVICES", "0,1"}, {"ROCR_VISIBLE_DEVICES", "6,7"}}));
}

}  // namespace
}  // namespace sweepd
