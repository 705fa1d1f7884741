#include "daemon/policy/retry.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd {
namespace {

TEST(Retry, FollowsTheBlame) {
  using enum Cause;
  using enum Blame;
  const PastFailure charged{.cause = HubAccess, .blame = Transient, .charged = true};
  const PastFailure crashOnA{.cause = EngineCrash,
                             .blame = Transient,
                             .node = "a",
                             .signature = "assertatx",
                             .charged = true};
  const Failure crashOnB{
      .cause = EngineCrash, .blame = Transient, .line = "assert at 0x2", .node = "b"};
  const PastFailure cancelled{.cause = SlurmAbort, .signature = "CANCELLED", .charged = true};
  struct Case {
    const char* name;
    Failure failure;
    Circumstances circumstances;
    std::optional<Duration> retriesAfter;
    Blame blame;
  };
  const std::vector<Case> cases{
      {"a recipe's fault is final", {GpuOutOfMemory, Recipe}, {}, std::nullopt, Recipe},
      {"unless it passed before", {GpuOutOfMemory, Recipe}, {.passedBefore = true}, 0s, Recipe},
      {"which excuses no eval", {EvalFailed, Recipe}, {.passedBefore = true}, std::nullopt, Recipe},
      {"what still advanced gets more time",
       {.cause = ReadyTimeout, .blame = Recipe, .advancing = true},
       {},
       0s,
       Recipe},
      {"but only once",
       {.cause = ReadyTimeout, .blame = Recipe, .advancing = true},
       {.history = {{.blame = Recipe}}},
       std::nullopt,
       Recipe},
      {"another node may have the weights",
       {ModelMissing, Recipe},
       {.nodesHoldModels = true, .hasOtherNodes = true},
       0s,
       Recipe},
      {"a transient fault backs off", {SlurmAbort, Transient}, {}, 5s, Transient},
      {"for longer each time", {SlurmAbort, Transient}, {.history = {charged}}, 15s, Transient},
      {"until its retries are spent",
       {HubAccess, Transient},
       {.history = {charged, charged}},
       std::nullopt,
       Transient},
      {"the hub's quota needs five minutes", {HubAccess, Transient}, {}, 5min, Transient},
      {"a node's fault moves on at once and for free",
       {DiskFull, Node},
       {.history = {charged, charged}, .hasOtherNodes = true},
       0s,
       Node},
      {"but not for ever",
       {DiskFull, Node},
       {.history = std::vector(6, PastFailure{.blame = Node})},
       std::nullopt,
       Node},
      {"a crash that follows the point is the recipe's",
       crashOnB,
       {.history = {crashOnA}},
       std::nullopt,
       Recipe},
      {"unless other recipes crash alike",
       crashOnB,
       {.history = {crashOnA}, .isOutage = true},
       std::nullopt,
       Transient},
      {"a crash on a bad node is the node's",
       crashOnB,
       {.nodeIsBad = true, .hasOtherNodes = true},
       0s,
       Node},
      {"preemption costs nothing",
       {.cause = SlurmAbort, .line = "PREEMPTED"},
       {.history = {charged, charged}},
       0s,
       Transient},
      {"whoever cancels twice means it",
       {.cause = SlurmAbort, .line = "CANCELLED"},
       {.history = {cancelled}},
       std::nullopt,
       Transient},
  };
  for (const auto& each : cases) {
    const RetryDecision decision = decideRetry(each.failure, each.circumstances, {});
    EXPECT_EQ(decision.retries ? std::optional(decision.delay) : std::nullopt, each.retriesAfter)
        << each.name;
    EXPECT_EQ(decision.entry.blame, each.blame) << each.name;
    if (each.blame == Node) {
      EXPECT_FALSE(decision.entry.charged) << each.name;
    }
  }
}

}  // namespace

}  // namespace sweepd
