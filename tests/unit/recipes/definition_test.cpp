#include "recipes/identity/definition.hpp"

#include <gmock/gmock.h>

namespace sweepd {
namespace {

TEST(Definition, IsAPointsOwnScriptAndWhatItsCommandsName) {
  const Row row(Json{{"runner", "cluster:h200-dgxc"},
                     {"exp-name", "dsr1_8k1k"},
                     {"precision", "fp8"},
                     {"framework", "vllm"},
                     {"spec-decoding", "none"}});
  const Launch launch{
      .services = {{.command = R"(serve --config="/workspace/flags/$FRAMEWORK.yaml")"}},
      .run =
          R"sh(bash "$script"; bash "$PWD/client.sh" $(cat ./args) ${LIST:-prompts.txt} "${base}_vllm.sh")sh"};
  const Definition definition(launch, row, {{"FRAMEWORK", "vllm"}});
  for (const auto* path : {"benchmarks/single_node/fixed_seq_len/dsr1_fp8_h200.sh",
                           "benchmarks/single_node/dsr1_fp8_h200_vllm.sh", "flags/vllm.yaml",
                           "client.sh", "args", "prompts.txt"}) {
    EXPECT_TRUE(definition.includes(path)) << path;
  }
  for (const auto* path : {"benchmarks/single_node/dsr1_fp8_b200_vllm.sh",
                           "benchmarks/single_node/dsr1_fp8_h200_mtp.sh",
                           "benchmarks/benchmark_lib.sh", "flags/sglang.yaml"}) {
    EXPECT_FALSE(definition.includes(path)) << path;
  }
}

}  // namespace
}  // namespace sweepd
