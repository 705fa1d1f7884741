#include "daemon/policy/routing.hpp"
#include "daemon/policy/coverage.hpp"
#include "daemon/policy/pool_changes.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd {
namespace {

TEST(Routing, AQueuedPointFollowsANewConfiguration) {
  Point point{.spec = {.row = rowOf(4, 1)}, .routing = {EligiblePools({"a", "b"})}};
  const std::vector<std::pair<std::string, std::string>> outcomesByPools{
      {"a: {}, b: {}", "a,b"},
      {"a: {gpus-per-node: 2}, b: {}", "b"},
      {"a: {}, c: {runners: [h200]}", "a,b"},
      {"a: {gpus-per-node: 2}, c: {runners: [h200]}", "c"},
      {"c: {runners: [h200]}", "c"},
      {"c: {}", "a,b"},
      {"a: {gpus-per-node: 2}", "misfit"},
  };
  for (const auto& [pools, expected] : outcomesByPools) {
    const auto outcome =
        reroutePoint(configOf("clusters: {lab: {pools: {" + pools + "}}}"), {}, point);
    const auto* routing = std::get_if<Routing>(&outcome);
    EXPECT_EQ(routing == nullptr ? "misfit" : routing->pools.text(), expected) << pools;
  }
}

TEST(Routing, APoolIsRenamedWhenAnotherClusterSharesItsKey) {
  const Config alone = configOf("clusters: {east: {pools: {h200: {}}}}");
  const Config shared =
      configOf("clusters: {west: {pools: {h200: {}}}, east: {pools: {h200: {}}}}");
  const Config moved = configOf("clusters: {west: {pools: {h200: {}}}}");
  const auto renames = [](const Config& before, const Config& after) {
    return findPoolRenames(clustersInDescription(describePools(before)).value(), after);
  };
  EXPECT_THAT(renames(alone, shared), ElementsAre(PoolRename{"h200", "east.h200"}));
  EXPECT_THAT(renames(shared, alone), ElementsAre(PoolRename{"east.h200", "h200"}));
  EXPECT_THAT(renames(alone, alone), IsEmpty());
  EXPECT_THAT(renames(alone, moved), IsEmpty());
}

TEST(Coverage, SortsEachPointByHowItStandsToTheSource) {
  const PointStatus measured{.state = PointState::Succeeded};
  std::vector<Point> planned{pointAt(1), pointAt(2), pointAt(3), pointAt(4), pointAt(5)};
  planned[3].spec.row.set("image", "engine:2");
  const std::vector<Point> source{pointAt(1, measured), pointAt(2, measured),
                                  pointAt(3, {.state = PointState::Failed}), pointAt(4, measured),
                                  pointAt(6, measured)};
  const auto matches =
      matchPoints(planned, source, [](const Point& point, const Point& /*source*/) {
        return point.spec.conc == 2 ? InputDifferences{{"lib.sh"}, true} : InputDifferences{};
      });

  using enum MatchKind;
  std::vector<MatchKind> kinds;
  for (const auto& match : matches) kinds.push_back(match.kind);
  ASSERT_THAT(kinds, ElementsAre(Identical, InputsChanged, Failed, Changed, Missing, Removed));
  EXPECT_THAT(matches[3].differences, ElementsAre("image"));
  EXPECT_TRUE(isCovered(matches[1], {}, ReuseRule::Merged));
  EXPECT_FALSE(isCovered(matches[1], {}, ReuseRule::Strict));
  EXPECT_TRUE(isCovered(matches[1], {.acceptChanged = true}, ReuseRule::Strict));
  EXPECT_FALSE(isCovered(matches[3], {.acceptChanged = true}, ReuseRule::Merged));
}

}  // namespace

}  // namespace sweepd
