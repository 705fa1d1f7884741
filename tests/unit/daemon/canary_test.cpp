#include "daemon/policy/canary.hpp"
#include "daemon/policy/sweep_state.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd {
namespace {

PointStatus failedOf(Cause cause, Blame blame = Blame::Recipe, bool wasReady = false) {
  return {.state = PointState::Failed, .cause = cause, .blame = blame, .wasReady = wasReady};
}

/// One letter for each point: g for go, h for hold, s for skip, and a dot for one that has ended.
std::string gatesOf(const std::vector<PointStatus>& statuses, const ArmRules& rules) {
  std::vector<Point> arm;
  for (const auto& status : statuses) arm.push_back(pointAt(std::ssize(arm) + 1, status));
  const auto gates = gateArm(arm, rules);
  std::string letters;
  for (size_t i = 0; i < arm.size(); ++i) {
    letters += arm[i].isUnfinished() ? "ghs"[static_cast<int>(gates[i].action)] : '.';
  }
  return letters;
}

TEST(Canary, GatesAnArmByWhatItsPointsHaveShown) {
  using enum Cause;
  const PointStatus queued;
  const PointStatus starting{.state = PointState::Starting};
  const PointStatus ready{.state = PointState::Running, .wasReady = true};
  const PointStatus succeeded{.state = PointState::Succeeded};
  const PointStatus slowWeights = failedOf(SharedStorage, Blame::Transient);
  struct Case {
    const char* name;
    std::vector<PointStatus> arm;  ///< in ascending concurrency
    const char* gates;
    ArmRules rules;
  };
  const std::vector<Case> cases{
      {"the highest goes first", {queued, queued, queued}, "hhg"},
      {"all go without a canary", {queued, queued, queued}, "ggg", {.hasCanary = false}},
      {"a server that is up releases the rest", {queued, queued, ready}, "ggg"},
      {"a cancelled canary passes its role on",
       {queued, queued, {.state = PointState::Cancelled}},
       "hg."},
      {"after a failure the lowest goes", {queued, queued, failedOf(GpuOutOfMemory)}, "gh."},
      {"too little memory skips the heavier", {queued, failedOf(KvBudget), queued}, "g.s"},
      {"a job that has started is never skipped", {failedOf(BadConfig), starting, queued}, ".gs"},
      {"a bad configuration skips all", {queued, queued, failedOf(BadConfig)}, "ss."},
      {"a node's fault skips none", {queued, queued, failedOf(BadConfig, Blame::Node)}, "hg."},
      {"failed requests say nothing of lighter loads",
       {queued, failedOf(RequestsFailed, Blame::Recipe, true), queued},
       "g.s"},
      {"nor of any once one has succeeded", {succeeded, failedOf(RequestsFailed), queued}, "..g"},
      {"one crash skips none", {succeeded, failedOf(EngineCrash), queued}, "..g"},
      {"two crashes skip the heavier",
       {ready, failedOf(EngineCrash), failedOf(EngineCrash), queued},
       "g..s"},
      {"two failed canaries skip all", {failedOf(ReadyTimeout), queued, failedOf(Unknown)}, ".s."},
      {"weights that failed to load twice skip all", {slowWeights, queued, slowWeights}, ".s."},
      {"a point that is insisted on goes",
       {{.isRetriedAlone = true}, queued, failedOf(BadConfig)},
       "gs."},
      {"the sweep's canary holds all others",
       {queued, queued, queued},
       "ghh",
       {.sweepCanary = PointId(1)}},
  };
  for (const auto& each : cases) EXPECT_EQ(gatesOf(each.arm, each.rules), each.gates) << each.name;
}

TEST(Canary, TheSweepsCanaryIsTheFirstCandidateThatCanStillTell) {
  using enum SweepCanary::Verdict;
  const auto judge = [](const PointStatus& first) {
    return judgeSweepCanary({pointAt(1, first), pointAt(2)});
  };
  EXPECT_EQ(judge({}).point, PointId(1));
  EXPECT_EQ(judge({.state = PointState::Succeeded}).verdict, Passed);
  EXPECT_EQ(judge(failedOf(Cause::BadConfig)).verdict, Failed);
  EXPECT_EQ(judge(failedOf(Cause::GpuFault, Blame::Node)).point, PointId(2));
  EXPECT_EQ(judge({.state = PointState::Reused}).point, PointId(2));
}

TEST(SweepState, FollowsItsPoints) {
  using enum PointState;
  const std::vector<std::pair<std::vector<PointState>, SweepVerdict>> cases{
      {{Queued, Reused}, {SweepState::Queued}},
      {{Queued, Submitted}, {SweepState::Running}},
      {{Succeeded, Reused}, {SweepState::Succeeded}},
      {{Succeeded, Cancelled}, {SweepState::Cancelled, "1 cancelled"}},
      {{Failed, Skipped, Skipped, Cancelled},
       {SweepState::Failed, "1 failed, 2 skipped, 1 cancelled"}},
  };
  for (const auto& [states, verdict] : cases) {
    PointCounts counts;
    for (const PointState state : states) counts.add(state, 1);
    EXPECT_EQ(judgeSweep(SweepState::Queued, counts), verdict) << nameOf(verdict.state);
  }
}

}  // namespace

}  // namespace sweepd
