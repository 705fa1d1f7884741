#include "recipes/launch/acceptance.hpp"
#include "recipes/launch/image.hpp"
#include "recipes/launch/reading.hpp"
#include "tests/support/expectations.hpp"

namespace sweepd {
namespace {

TEST(Acceptance, EachEngineGetsItsFormAndAnEvalNone) {
  const Launch launch{
      .speculation = Speculation{.method = "eagle", .draftLength = 3, .config = Json::object()}};
  Environment env;
  applyAcceptance(env, Row(Json{{"framework", "dynamo-trt"}}), launch, 2.9);
  EXPECT_EQ(env["TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS"], "1.9");
  applyAcceptance(env, Row(Json{{"framework", "dynamo-trt"}, {"eval-only", true}}), {},
                  std::nullopt);
  EXPECT_EQ(env, (Environment{{"DRAFT_LENGTH", "3"}}));
}

TEST(Images, KeepTheirRegistryAndDigest) {
  EXPECT_EQ(enrootUri("nvcr.io/nvidia/trt:1.2"), "docker://nvcr.io#nvidia/trt:1.2");
  EXPECT_EQ(enrootUri("vllm/vllm-openai:v1"), "docker://vllm/vllm-openai:v1");
  EXPECT_EQ(apptainerUri("nvcr.io#nvidia/trt:1.2@sha256:ab"),
            "docker://nvcr.io/nvidia/trt@sha256:ab");
  EXPECT_NE(imageFileName("a/b", ""), imageFileName("a:b", ""));
}

TEST(StoredLaunch, IsNotHeldToTodaysRules) {
  EXPECT_EQ(readStoredLaunch({{"run", "bench"}, {"key-of-another-release", 1}}).run, "bench");
  EXPECT_THROW(readStoredLaunch(nullptr), InputError);
}

}  // namespace

}  // namespace sweepd
