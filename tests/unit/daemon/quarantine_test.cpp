#include "daemon/policy/quarantine.hpp"
#include "daemon/policy/placement.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd {
namespace {

Strike strikeOn(const char* node, const char* recipe, Cause cause, Blame blame = Blame::Node) {
  return {.node = node, .recipe = recipe, .cause = cause, .blame = blame};
}

TEST(Quarantine, TakesUnrelatedFailuresAndNeverMoreThanItsShare) {
  using enum Cause;
  const auto crashOn = [](const char* node, const char* recipe) {
    return strikeOn(node, recipe, EngineCrash, Blame::Transient);
  };
  struct Case {
    const char* name;
    std::vector<Strike> strikes;
    NodeVerdict verdict;
    int64_t poolNodes = 4;
    std::vector<Quarantine> quarantines;
  };
  const std::vector<Case> cases{
      {"one recipe twice",
       {strikeOn("a", "x", GpuBusy), strikeOn("a", "x", GpuBusy)},
       NodeVerdict::Keep},
      {"two recipes",
       {strikeOn("a", "x", GpuBusy), strikeOn("a", "y", GpuBusy)},
       NodeVerdict::Quarantine},
      {"one conclusive fault", {strikeOn("a", "x", GpuFault)}, NodeVerdict::Quarantine},
      {"collective errors prove nothing",
       {strikeOn("a", "x", CollectiveError), strikeOn("a", "y", CollectiveError)},
       NodeVerdict::Keep},
      {"three recipes crash on it",
       {crashOn("a", "x"), crashOn("a", "y"), crashOn("a", "z")},
       NodeVerdict::Quarantine},
      {"as on every node",
       {crashOn("b", "x"), crashOn("a", "x"), crashOn("a", "y"), crashOn("a", "z")},
       NodeVerdict::Keep,
       2},
      {"it fails its probation", {crashOn("a", "x")}, NodeVerdict::Quarantine, 4, {{.node = "a"}}},
      {"the share is used up",
       {strikeOn("c", "x", DiskFull)},
       NodeVerdict::KeepThoughBad,
       4,
       {{.node = "a"}, {.node = "b"}}},
      {"every node is bad",
       {strikeOn("a", "x", DiskFull), strikeOn("b", "x", DiskFull)},
       NodeVerdict::PausePool,
       2},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(judgeNode(each.strikes, each.quarantines, each.poolNodes, {}), each.verdict)
        << each.name;
  }
}

TEST(Quarantine, DoublesUpToADay) {
  EXPECT_EQ(quarantineLength(0, {}), 30min);
  EXPECT_EQ(quarantineLength(2, {}), 2h);
  EXPECT_EQ(quarantineLength(99, {}), 24h);
}

TEST(Placement, TriesANodeOnProbationWithOneJobAndAvoidsWhereThePointFailed) {
  const Time now(5s);
  const std::vector<Quarantine> quarantines{{.node = "bad", .until = Time(9s)},
                                            {.node = "mended", .until = Time(1s)}};
  EXPECT_EQ(chooseNodes({}, {3, quarantines}, now).probationNode, "mended");
  EXPECT_THAT(chooseNodes({}, {3, quarantines, {"mended"}}, now).excluded,
              ElementsAre("bad", "mended"));

  const Point failed = pointAt(1, {.history = {{.blame = Blame::Node, .node = "first"},
                                               {.blame = Blame::Node, .node = "second"}}});
  EXPECT_THAT(chooseNodes(failed, {.spare = 3}, now).excluded, ElementsAre("second", "first"));
  EXPECT_THAT(chooseNodes(failed, {.spare = 1}, now).excluded, ElementsAre("second"));
  EXPECT_THAT(chooseNodes(failed, {.spare = 0}, now).excluded, IsEmpty());
}

}  // namespace

}  // namespace sweepd
