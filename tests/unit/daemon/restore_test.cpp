#include "daemon/retention/backups.hpp"
#include "store/queries/sweeps.hpp"
#include "tests/simulation/rig.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd::simulation {
namespace {

/// One sweep of three points on one node. The fake cluster notes any point that runs again.
class Restores : public testing::Test {
 protected:
  Restores() {
    rig.configureOnePool(1);
    rig.writeRecipes(entryOf("a", "{tp: 1, conc-list: [1, 2, 4]}"));
    rig.world.courseOf = [](const Spec& /*spec*/, const std::string& /*node*/) {
      return Course{.untilReady = 10s, .perStep = 10s};
    };
    submit();
  }

  void submit() { rig.daemon().sweeps.submit({{"keys", {"a"}}, {"pr", 1}}, {}); }

  fs::path backUp() {
    const DaemonState& state = rig.daemon().state;
    return takeBackup(*state.config(), state.disk(), state.now());
  }

  void runUntilQuiet() {
    for (int turn = 0; turn < 100 && !rig.isQuiet(); ++turn) {
      rig.turnClusterLoops();
      rig.turnRetention();
      rig.advance(10s);
    }
  }

  SweepStatus sweep() {
    return rig.read([](Database& db) { return db.get(SweepId(1)).status; });
  }

  int64_t usedMilliseconds() {
    return rig.read(
        [](Database& db) { return db.scalar<int64_t>("SELECT sum(useful_ms) FROM usage"); });
  }

  Rig rig{{.batchSize = 2}};
};

TEST_F(Restores, KeepResultsWhoseFilesFoundNoRoom) {
  const fs::path backup = backUp();
  rig.stateRoom = StateRoom::DatabaseOnly;
  runUntilQuiet();
  const GpuTime spent = sweep().gpuTime;

  rig.restore(backup);
  EXPECT_EQ(sweep().state, SweepState::Succeeded);
  EXPECT_EQ(sweep().gpuTime, spent);
}

TEST_F(Restores, KeepResultsAndUsageWhenTheFilesHaveExpired) {
  rig.turnClusterLoops();
  const fs::path backup = backUp();
  runUntilQuiet();
  rig.turnRetention();
  const int64_t used = usedMilliseconds();
  ASSERT_GT(used, 0);
  ASSERT_GT(fs::remove_all(rig.daemon().state.config()->keptFilesOf(AttemptId()).parent_path()), 3);

  rig.restore(backup);
  EXPECT_EQ(sweep().state, SweepState::Succeeded);
  EXPECT_EQ(usedMilliseconds(), used);
}

TEST_F(Restores, FindResultsInTheKeptFilesWhenTheDatabaseIsGone) {
  const fs::path backup = backUp();
  runUntilQuiet();
  const GpuTime spent = sweep().gpuTime;
  const fs::path database = rig.daemon().state.config()->databaseFile();
  rig.crash();
  fs::remove(database);

  rig.restore(backup);
  EXPECT_EQ(sweep().state, SweepState::Succeeded);
  EXPECT_EQ(sweep().gpuTime, spent);
}

TEST_F(Restores, MeasureAgainWhatRetentionHasDeletedSinceTheBackup) {
  const fs::path backup = backUp();
  runUntilQuiet();
  rig.advance(Days(200));
  rig.turnRetention();
  ASSERT_FALSE(rig.read([](Database& db) { return db.find(SweepId(1)); }));
  rig.world.measured.clear();

  rig.restore(backup);
  runUntilQuiet();
  EXPECT_EQ(sweep().state, SweepState::Succeeded);
  EXPECT_EQ(rig.world.measured.size(), 3);
}

TEST_F(Restores, FollowAJobThatALostSweepTookOver) {
  const fs::path backup = backUp();
  rig.turnClusterLoops();
  submit();

  rig.restore(backup);
  runUntilQuiet();
  EXPECT_EQ(sweep().state, SweepState::Succeeded);
  EXPECT_EQ(rig.read([](Database& db) { return db.select<Attempt>("").size(); }), 3);
}

TEST_F(Restores, StopTheJobsOfALostSweepAndForgetThemWithTheirFiles) {
  runUntilQuiet();
  const fs::path backup = backUp();
  rig.daemon().sweeps.submit({{"keys", {"a"}}}, {});
  rig.turnClusterLoops();
  const FakeSlurm& slurm = rig.clusters.at("lab")->slurm;
  ASSERT_TRUE(slurm.hasOwnActiveJob());
  const auto countStrays = [](Database& db) {
    return db.select<Attempt>("WHERE sweep_id != 1").size();
  };

  rig.restore(backup);
  EXPECT_GT(rig.read(countStrays), 0);
  runUntilQuiet();
  EXPECT_FALSE(slurm.hasOwnActiveJob());
  EXPECT_EQ(rig.world.measured.size(), 3);

  rig.advance(Days(200));
  rig.turnRetention();
  rig.turnRetention();
  EXPECT_EQ(rig.read(countStrays), 0);
}

TEST_F(Restores, FindResultsAgainAfterARestoreThatLostTheirSweep) {
  runUntilQuiet();
  const fs::path older = rig.daemon().state.config()->stateDir / "older.db";
  fs::copy_file(backUp(), older);
  const SweepId second = rig.daemon().sweeps.submit({{"keys", {"a"}}}, {}).sweep.id;
  const fs::path newer = backUp();
  runUntilQuiet();

  rig.restore(older);
  rig.restore(newer);
  EXPECT_TRUE(rig.read([&](Database& db) { return db.get(second).is(SweepState::Succeeded); }));
  EXPECT_THAT(rig.read([](Database& db) { return db.select<Attempt>("WHERE sweep_id = 0"); }),
              testing::IsEmpty());
}

TEST_F(Restores, ShowThatAJobStartedAfterTheBackup) {
  const fs::path backup = backUp();
  const auto isRunning = [](Database& db) { return db.get(PointId(1)).is(PointState::Running); };
  for (int turn = 0; turn < 100 && !rig.read(isRunning); ++turn) {
    rig.advance(1s);
    rig.turnClusterLoops();
  }
  ASSERT_TRUE(rig.read(isRunning));

  rig.restore(backup);
  EXPECT_TRUE(rig.read(isRunning));
}

TEST_F(Restores, TakeABackupFromTheMiddleOfASubmission) {
  runUntilQuiet();
  std::optional<fs::path> backup;
  rig.aroundCommit = [&] {
    const bool isWhollyStaged = rig.read(
        [](Database& db) { return db.find(PointId(6)).has_value() && !db.find(SweepId(2)); });
    if (isWhollyStaged && !backup) backup = backUp();
  };
  rig.daemon().sweeps.submit({{"keys", {"a"}}}, {});
  rig.aroundCommit = [] {};
  rig.turnClusterLoops();

  rig.restore(backup.value());
  EXPECT_EQ(rig.read([](Database& db) { return db.select<Point>("").size(); }), 3);
}

TEST_F(Restores, LeaveNoPointWaitingForAPrerequisiteThatHasFailed) {
  rig.world.courseOf = [](const Spec& /*spec*/, const std::string& /*node*/) {
    Course course{.untilReady = 10s, .perStep = 10s};
    course.untilFailure = 0s;
    course.failure = {Cause::SharedStorage, Blame::Transient};
    course.failure.isOfWeights = true;
    return course;
  };
  const auto checksStorage = [](Database& db) {
    return !db.select<Attempt>("WHERE chore != ''").empty();
  };
  for (int turn = 0; turn < 100 && !rig.read(checksStorage); ++turn) {
    rig.advance(10s);
    rig.turnClusterLoops();
  }
  ASSERT_TRUE(rig.read(checksStorage));
  const fs::path backup = backUp();
  runUntilQuiet();

  rig.restore(backup);
  runUntilQuiet();
  EXPECT_EQ(sweep().state, SweepState::Failed);
}

TEST_F(Restores, KeepAResultThatCameAfterItsPointWasCancelled) {
  rig.turnClusterLoops();
  while (rig.world.measured.empty()) rig.advance(10s);
  rig.daemon().sweeps.cancel(SweepId(1), {});
  const fs::path backup = backUp();
  runUntilQuiet();

  rig.restore(backup);
  rig.daemon().sweeps.retry(SweepId(1), {});
  runUntilQuiet();
  EXPECT_EQ(sweep().state, SweepState::Succeeded);
  EXPECT_THAT(rig.world.violations, testing::IsEmpty());
}

}  // namespace
}  // namespace sweepd::simulation
