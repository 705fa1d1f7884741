#include "store/queries/sweeps.hpp"
#include "tests/simulation/rig.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd::simulation {
namespace {

constexpr int64_t kOneBatch = 2000;

/// Two pools that can run all points, and a recipe `hungry` that fails at its higher loads.
class TwoPools {
 public:
  explicit TwoPools(int64_t batchSize) : rig({.batchSize = batchSize}) {
    rig.addCluster("lab", {{"main", {"node1"}}, {"spare", {"spare1"}}});
    rig.configure(fmt::format(R"(
clusters:
  lab:
    backend: slurm
    work-dir: {}
    pools: {{h200: {{partition: main, nodes: 1}}, spare: {{partition: spare, nodes: 1, runners: [h200]}}}}
)",
                              kWorkDir));
    rig.writeRecipes(entryOf("plain", "{tp: 1, conc-list: [4, 2, 8, 16, 32]}") +
                     entryOf("hungry", "{tp: 2, conc-list: [4, 1, 8]}") +
                     entryOf("shared", "{tp: 4, conc-list: [1, 2, 4]}"));
    rig.world.courseOf = [](const Spec& spec, const std::string& /*node*/) {
      Course course{.untilReady = 10s, .perStep = 20s};
      if (spec.env.at("RECIPE_KEY") == "hungry" && spec.steps.front().conc > 2) {
        course.failure = {Cause::GpuOutOfMemory, Blame::Recipe};
        course.untilFailure = 0s;
      }
      return course;
    };
  }

  Submitted submit(Json body) {
    body.emplace("keys", Strings{"*"});
    return rig.daemon().sweeps.submit(body, {});
  }

  void run(int turns) {
    for (int turn = 0; turn < turns; ++turn) {
      rig.turnClusterLoops();
      rig.advance(10s);
    }
  }

  /// All that decides what happens to the sweep next, and what its caller is told.
  Strings describe(const Submitted& submitted) {
    return rig.read([&](Database& db) {
      const Sweep& sweep = submitted.sweep;
      Strings lines = submitted.warnings;
      lines.push_back(fmt::format("{} with {} queued, saved {}", sweep.status.state,
                                  store::countPoints(db, sweep.id).of(PointState::Queued),
                                  sweep.status.savedGpuTime.count()));
      for (const auto& point : store::listPoints(db, {.sweep = sweep.id})) {
        lines.push_back(fmt::format(
            "{} {} c{} {} held:{} attempt:{} failed before:{} on {}", point.id, point.spec.key,
            point.spec.conc, point.status.state, point.status.heldForCanary,
            point.status.attempt.value_or(AttemptId()), point.spec.plan.earlierFailure.has_value(),
            join(point.routing.pools.names(), ",")));
      }
      return lines;
    });
  }

  int64_t storedPoints() {
    return rig.read([](Database& db) { return db.scalar<int64_t>("SELECT count(*) FROM points"); });
  }

  Rig rig;
};

TEST(Staging, GivesTheSameSweepAsOneTransaction) {
  Strings seen;
  for (const auto& canary : allNames<CanaryMode>()) {
    for (const int turns : {0, 3, 9, 40}) {
      for (const Json& second : {Json{{"pr", 1}}, Json{{"if_changed", true}}, Json::object()}) {
        const auto outcomeWith = [&](int64_t batchSize) {
          TwoPools fleet(kOneBatch);
          fleet.submit({{"pr", 1}, {"canary", canary}});
          fleet.run(turns);
          fleet.rig.restartWithBatchSize(batchSize);
          Json body = second;
          body.emplace("canary", canary);
          return fleet.describe(fleet.submit(body));
        };
        const Strings whole = outcomeWith(kOneBatch);
        EXPECT_EQ(outcomeWith(2), whole) << canary << " after " << turns << ": " << dump(second);
        append(seen, whole);
      }
    }
  }
  for (const char* kind : {"reused", "running held", "failed before:true", "on h200,spare"}) {
    EXPECT_THAT(seen, testing::Contains(HasSubstr(kind)));
  }
}

TEST(Staging, NothingStartsWhileAFailureIsStillSkippingPoints) {
  TwoPools fleet(2);
  fleet.rig.writeRecipes(entryOf("hungry", "{tp: 2, conc-list: [4]}") +
                         entryOf("plain", "{tp: 1, conc-list: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}"));
  const SweepId sweep = fleet.submit({{"canary", "none"}, {"fail_fast", true}}).sweep.id;
  const auto count = [&](PointState state) {
    return fleet.rig.read([&](Database& db) { return store::countPoints(db, sweep).of(state); });
  };
  while (count(PointState::Failed) == 0) fleet.run(1);
  const int64_t left = count(PointState::Queued);
  ASSERT_GT(left, 0);
  fleet.run(10);
  EXPECT_EQ(count(PointState::Queued), left);

  fleet.rig.crash();
  fleet.rig.turnRetention();
  EXPECT_EQ(count(PointState::Queued), 0);
  EXPECT_TRUE(fleet.rig.isQuiet());
}

TEST(Staging, ASweepsCanaryReleasesEveryArmAlsoAfterACrash) {
  TwoPools fleet(2);
  const SweepId sweep = fleet.submit({{"canary", "passed"}}).sweep.id;
  const auto awaitingIt = [&] {
    return fleet.rig.read([&](Database& db) {
      return std::ranges::count_if(store::listPoints(db, {.sweep = sweep}), [](const Point& point) {
        return point.status.reason == kAwaitsSweepCanary;
      });
    });
  };
  fleet.run(10);
  ASSERT_GT(awaitingIt(), 0);
  fleet.rig.crash();
  fleet.rig.turnRetention();
  EXPECT_EQ(awaitingIt(), 0);
}

TEST(Staging, WhatAFullDiskLeftIsDeletedWithoutARestart) {
  TwoPools fleet(2);
  fleet.rig.daemon();
  int commits = 0;
  fleet.rig.aroundCommit = [&] {
    if (++commits > 4) fleet.rig.stateRoom = StateRoom::Nothing;
  };
  EXPECT_THROW(fleet.submit(Json::object()), StoreError);
  EXPECT_EQ(fleet.storedPoints(), 2);

  fleet.rig.aroundCommit = [] {};
  fleet.rig.stateRoom = StateRoom::Everything;
  fleet.rig.turnRetention();
  EXPECT_EQ(fleet.storedPoints(), 0);
}

}  // namespace
}  // namespace sweepd::simulation
