#include "daemon/policy/canary.hpp"
#include "daemon/policy/order.hpp"
#include "daemon/policy/placement.hpp"
#include "daemon/policy/quarantine.hpp"
#include "daemon/policy/reconcile.hpp"
#include "daemon/policy/retry.hpp"
#include "recipes/launch/environment.hpp"
#include "recipes/launch/image.hpp"
#include "recipes/results/results.hpp"
#include "tests/unit/support.hpp"

namespace sweepd {
namespace {

TEST(Order, PriorityThenFairShareAndWaitingOutgrowsPriority) {
  const Policy policy{.ageingMs = 100};
  EXPECT_EQ(nextInLine({{1, 1, 0, 0}, {2, 2, 0, 64}}, 0, policy), 1);
  EXPECT_EQ(nextInLine({{1, 1, 0, 64}, {2, 1, 0, 0}}, 0, policy), 1);
  EXPECT_EQ(nextInLine({{1, 5, 500, 0}, {2, 1, 0, 0}}, 500, policy), 1);
  EXPECT_TRUE(hasRoom({16, 16, 8}, 8, true));
  EXPECT_FALSE(hasRoom({16, 0, 16}, 8, true));
  EXPECT_FALSE(hasRoom({16, 16, 0}, 8, false));
}

TEST(Retry, FollowsTheBlame) {
  const Policy policy;
  EXPECT_FALSE(reactTo({"gpu-oom", "recipe"}, {}, policy).retry);
  const std::vector<Setback> spent(2,
                                   {.cause = "hub-access", .blame = "transient", .charged = true});
  EXPECT_FALSE(reactTo({"hub-access", "transient"}, {spent}, policy).retry);
  EXPECT_GE(reactTo({"hub-access", "transient"}, {}, policy).delayMs, 300'000);
  const Reaction moved =
      reactTo({"disk-full", "node"}, {.history = spent, .otherNodes = true}, policy);
  EXPECT_TRUE(moved.retry && !moved.setback.charged && moved.delayMs == 0);
  const Setback earlier =
      reactTo({.cause = "engine-crash", .blame = "transient", .line = "assert at 0x1", .node = "a"},
              {}, policy)
          .setback;
  EXPECT_EQ(
      reactTo({.cause = "engine-crash", .blame = "transient", .line = "assert at 0x2", .node = "b"},
              {{earlier}}, policy)
          .setback.blame,
      "recipe");
}

TEST(Canary, FailedRequestsSayNothingOfLighterLoads) {
  std::vector<Point> arm(3);
  for (int64_t i = 0; i < 3; ++i) {
    std::tie(arm[i].conc, arm[i].state) = std::pair(i + 1, state::kQueued);
  }
  std::tie(arm[1].state, arm[1].cause, arm[1].blame, arm[1].wasReady) =
      std::tuple(state::kFailed, "requests-failed", "recipe", true);
  const auto gates = gateArm(arm, true);
  EXPECT_NE(gates[0].action, Gate::Action::Skip);
  EXPECT_EQ(gates[2].action, Gate::Action::Skip);
}

TEST(Quarantine, TakesUnrelatedFailuresAndNeverMoreThanItsShare) {
  const auto strike = [](const char* node, const char* key, const char* cause) {
    return Strike{.node = node, .key = key, .cause = cause, .blame = "node"};
  };
  EXPECT_EQ(judgeNode({strike("a", "x", "gpu-busy"), strike("a", "x", "gpu-busy")}, {}, 4, {}),
            NodeVerdict::Keep);
  EXPECT_EQ(judgeNode({strike("a", "x", "gpu-busy"), strike("a", "y", "gpu-busy")}, {}, 4, {}),
            NodeVerdict::Quarantine);
  EXPECT_EQ(judgeNode({strike("c", "x", "disk-full")}, {{.node = "a"}, {.node = "b"}}, 4, {}),
            NodeVerdict::Spare);
  EXPECT_EQ(judgeNode({strike("a", "x", "disk-full"), strike("b", "x", "disk-full")}, {}, 2, {}),
            NodeVerdict::PausePool);
  const std::vector<Quarantine> nodes{{.node = "bad", .until = 9}, {.node = "mended", .until = 1}};
  EXPECT_EQ(chooseNodes({}, 3, nodes, {}, 5).probation, "mended");
  EXPECT_THAT(chooseNodes({}, 3, nodes, {"mended"}, 5).exclude, ElementsAre("bad", "mended"));
}

TEST(Reconcile, UnknownIsNotDead) {
  const Sighting sighting{.claimant = "7"};
  const Attempt attempt{.state = state::kRunning, .job = "7"};
  EXPECT_EQ(
      reconcile(attempt, {.listed = false, .sighting = &sighting, .wanted = true, .settled = true})
          .action,
      Step::Action::Wait);
  EXPECT_EQ(
      reconcile(attempt, {.listed = true, .sighting = &sighting, .wanted = true, .settled = false})
          .action,
      Step::Action::Wait);
  EXPECT_EQ(
      reconcile(attempt, {.listed = true, .sighting = &sighting, .wanted = true, .settled = true})
          .ending,
      ending::kLost);
}

TEST(Acceptance, EachEngineGetsItsFormAndAnEvalNone) {
  const Launch launch{.speculation = Speculation{"eagle", 3, "", "", Json::object()}};
  Environment env;
  applyAcceptance(env, {{"framework", "dynamo-trt"}}, launch, 2.9);
  EXPECT_EQ(env["TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS"], "1.9");
  applyAcceptance(env, {{"framework", "dynamo-trt"}, {"eval-only", true}}, {}, 0);
  EXPECT_EQ(env, (Environment{{"DRAFT_LENGTH", "3"}}));
}

TEST(Images, KeepTheirRegistryAndDigest) {
  EXPECT_EQ(enrootUri("nvcr.io/nvidia/trt:1.2"), "docker://nvcr.io#nvidia/trt:1.2");
  EXPECT_EQ(enrootUri("vllm/vllm-openai:v1"), "docker://vllm/vllm-openai:v1");
  EXPECT_EQ(apptainerUri("nvcr.io#nvidia/trt:1.2@sha256:ab"),
            "docker://nvcr.io/nvidia/trt@sha256:ab");
  EXPECT_NE(imageFileName("a/b", ""), imageFileName("a:b", ""));
}

TEST(Csv, NoCellCanStartAFormula) {
  EXPECT_EQ(toCsv(parseJson(R"([{"a": "=1+1", "b": {"c": -2}}, {"a": " @x,\"y\""}])")),
            "a,b.c\r\n'=1+1,-2\r\n\"' @x,\"\"y\"\"\",\r\n");
}

}  // namespace
}  // namespace sweepd
