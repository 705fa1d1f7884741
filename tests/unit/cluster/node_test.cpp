#include "cluster/agent/node/gpus.hpp"
#include "cluster/agent/worker/redactor.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd::agent {
namespace {

TEST(NodeChecks, ReadRealNvidiaSmiOutput) {
  const Strings lines = split(testData("nvidia-smi-h200.txt"), '\n');
  EXPECT_EQ(describeBusyGpu(parseNvidiaSmi(lines.at(1)), {}), std::nullopt);
  EXPECT_THAT(describeBusyGpu(parseNvidiaSmi(lines.at(3)), {"0"}).value_or(""),
              HasSubstr("21455 of 143771"));
  EXPECT_EQ(describeBusyGpu(parseNvidiaSmi(lines.at(3)), {"1"}), std::nullopt);
  const auto amd = parseAmdSmi("gpu,total_vram,used_vram\n0,196592,283\n1,196592,190000\n");
  EXPECT_THAT(describeBusyGpu(amd, {}).value_or(""), HasSubstr("GPU 1"));
}

TEST(Redactor, HidesASecretWhereverAReadCutsIt) {
  const std::string text = "a hf_secretvalue b";
  for (size_t cut = 0; cut <= text.size(); ++cut) {
    Redactor redactor(Environment{{"HF_TOKEN", "hf_secretvalue"}});
    std::string seen = redactor.feed(text.substr(0, cut));
    seen += redactor.feed(text.substr(cut));
    EXPECT_THAT(seen + redactor.finish(), testing::MatchesRegex("a [^_]+ b"));
  }
}

}  // namespace

}  // namespace sweepd::agent
