#include "daemon/policy/quarantine.hpp"
#include "daemon/policy/placement.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd {
namespace {

Strike strikeOn(const char* node, int64_t point, Cause cause, NodeProof proof,
                Blame blame = Blame::Node) {
  return {.node = node, .cause = cause, .blame = blame, .point = PointId(point), .proof = proof};
}

TEST(Quarantine, TakesEvidenceAndNeverMoreThanItsShare) {
  using enum Cause;
  using enum NodeProof;
  const auto crash = [](int64_t point, NodeProof proof) {
    return strikeOn("a", point, EngineCrash, proof, Blame::Transient);
  };
  Strike amongSeveral = strikeOn("a", 1, CollectiveError, SucceededElsewhere);
  amongSeveral.isAmongSeveral = true;
  struct Case {
    const char* name;
    std::vector<Strike> strikes;
    NodeVerdict verdict;
    int64_t poolNodes = 4;
    std::vector<Quarantine> quarantines;
  };
  const std::vector<Case> cases{
      {"log lines alone",
       {strikeOn("a", 1, GpuFault, None), strikeOn("a", 2, DiskFull, None),
        strikeOn("a", 3, GpuBusy, None)},
       NodeVerdict::Keep},
      {"a failed check", {strikeOn("a", 1, GpuBusy, FailedCheck)}, NodeVerdict::Quarantine},
      {"a hardware error", {strikeOn("a", 1, GpuFault, Hardware)}, NodeVerdict::Quarantine},
      {"success elsewhere",
       {strikeOn("a", 1, DiskFull, SucceededElsewhere)},
       NodeVerdict::Quarantine},
      {"the same failure elsewhere", {strikeOn("a", 1, DiskFull, Cleared)}, NodeVerdict::Keep},
      {"it may be the victim of another node", {amongSeveral}, NodeVerdict::Keep},
      {"broken recipes", {crash(1, None), crash(2, None), crash(3, None)}, NodeVerdict::Keep},
      {"a crash by chance", {crash(1, SucceededElsewhere)}, NodeVerdict::Keep},
      {"crashes on it alone",
       {crash(1, None), crash(2, SucceededElsewhere), crash(3, SucceededElsewhere)},
       NodeVerdict::Quarantine},
      {"the share is used up",
       {strikeOn("a", 1, DiskFull, FailedCheck)},
       NodeVerdict::KeepThoughBad,
       4,
       {{.node = "b"}, {.node = "c"}}},
      {"every node is bad",
       {strikeOn("a", 1, DiskFull, FailedCheck), strikeOn("b", 1, DiskFull, FailedCheck)},
       NodeVerdict::PausePool,
       2},
      {"every node is a suspect",
       {strikeOn("a", 1, DiskFull, None), strikeOn("b", 2, DiskFull, None)},
       NodeVerdict::Keep,
       2},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(judgeNode("a", each.strikes, each.quarantines, each.poolNodes, {}), each.verdict)
        << each.name;
  }
}

TEST(Quarantine, DoublesUpToADay) {
  EXPECT_EQ(quarantineLength(0, {}), 30min);
  EXPECT_EQ(quarantineLength(2, {}), 2h);
  EXPECT_EQ(quarantineLength(99, {}), 24h);
}

TEST(Placement, ExcludesQuarantinedNodesAndWhileThereAreSpareOnesTheSuspects) {
  EXPECT_THAT(nodesToExclude({}, {0, {{.node = "bad"}}, {"suspect"}}), ElementsAre("bad"));
  EXPECT_THAT(nodesToExclude({}, {2, {{.node = "bad"}}, {"suspect"}}),
              ElementsAre("bad", "suspect"));

  const Point failed = pointAt(1, {.history = {{.blame = Blame::Node, .node = "first"},
                                               {.blame = Blame::Node, .node = "second"}}});
  EXPECT_THAT(nodesToExclude(failed, {.spare = 3}), ElementsAre("second", "first"));
  EXPECT_THAT(nodesToExclude(failed, {.spare = 1}), ElementsAre("second"));
  EXPECT_THAT(nodesToExclude(failed, {.spare = 0}), IsEmpty());
}

}  // namespace

}  // namespace sweepd
