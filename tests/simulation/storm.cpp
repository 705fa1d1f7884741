#include "tests/simulation/storm.hpp"

#include <random>

#include "api/commands/refusal.hpp"
#include "daemon/retention/backups.hpp"
#include "store/queries/sweeps.hpp"
#include "tests/simulation/promises.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd::simulation {
namespace {

constexpr int kStormTurns = 120;
constexpr int kMaxCalmTurns = 5000;
constexpr int64_t kKeptSweeps = 6;
constexpr int64_t kH200Nodes = 3;
/// Half the default `settle-time`, which is the most that the daemon promises to wait for.
constexpr Duration kLongestOutcomeDelay = 45s;

const Strings kFlaws{R"({"completed": 5})",
                     R"({"completed": 1000})",
                     R"({"median_tpot_ms": -1})",
                     R"({"output_throughput": 99})",
                     R"({"total_token_throughput": 1e308})",
                     R"({"max_concurrency": "4"})"};

/// What a reload may change.
struct Fleet {
  /// It has a pool `h200` too, which renames the lab's.
  bool hasAnnex = false;
  /// With few, the recipe `shared` no longer fits the pool `small`.
  int64_t smallGpus = 8;

  [[nodiscard]] std::string settings() const {
    std::string text = fmt::format(R"(
policy: {{quarantine: 5m}}
teams: {{red: {{account: red, max-gpus: 16}}, blue: {{weight: 2}}}}
retention: {{interval: 1m, workspaces: 2m, backup-interval: 4m, backups: 1, max-sweeps: {}}}
clusters:
  lab:
    backend: slurm
    work-dir: {}
    pools:
      h200: {{partition: main, nodes: {}}}
      small: {{partition: small, runners: [h200], gpus-per-node: {}}}
)",
                                   kKeptSweeps, kWorkDir, kH200Nodes, smallGpus);
    if (hasAnnex) {
      text += fmt::format(
          "  annex: {{backend: slurm, work-dir: {}, pools: {{h200: {{partition: main}}}}}}\n",
          kWorkDir);
    }
    return text;
  }
};

/// The daemon is put back to an earlier backup. The only requests between are sweeps that supersede
/// no other, since the promises could not tell which effects of other requests are undone.
struct Restore {
  int64_t backupTurn = 0;
  int64_t turn = 0;
  std::optional<fs::path> backup;
};

class Storm {
 public:
  Storm(uint64_t seed, const RigOptions& options) : random_(seed), rig_(options) {
    rig_.addCluster("lab", {{"main", {"node1", "node2", "node3"}}, {"small", {"small1"}}});
    rig_.addCluster("annex", {{"main", {"annex1"}}});
    fleet_.hasAnnex = below(2) == 0;
    if (below(4) == 0) {
      const int64_t backupTurn = 1 + below(kStormTurns / 2);
      restore_ = {backupTurn, backupTurn + 1 + below(kStormTurns / 3)};
    }
    rig_.configure(fleet_.settings());

    world_.courseOf = [this](const Spec& spec, const std::string& node) {
      return courseOn(spec, node);
    };
    world_.loseReply = [this] {
      return chance(120) ? std::optional(upTo(200s) - 30s) : std::nullopt;
    };
    world_.notice = [this] {
      return chance(200) ? "sbatch: warning: an invalid default is ignored\n" : "";
    };
    world_.failsFileCall = [this] { return chance(10); };
    world_.interleave = [this] {
      maybeCrash();
      if (chance(8)) request();
    };
    rig_.aroundCommit = [this] { maybeCrash(); };
  }

  Strings run() {
    for (int turn = 0; turn < kStormTurns && world_.violations.empty(); ++turn) {
      try {
        if (restore_) followRestore(*restore_, turn);
        if (turn == 0 || chance(100)) request();
        turnDaemon();
        rotateBackupsIfRoom();
      } catch (const Crash&) {
        restartLater();
      } catch (const StoreError& error) {
        requireFullStateDir(error);
      }
      disturbStateDir();
      for (const auto& [name, cluster] : rig_.clusters) disturb(*cluster);
      if (chance(8)) rig_.clockSkew = upTo(2h) - 1h;
      rig_.advance(1s + upTo(9s));
    }
    calmDown();
    promises_.checkAtEnd();
    return world_.violations;
  }

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }
  Duration upTo(Duration bound) { return Duration(below(bound.count())); }
  bool chance(int perMille) { return isStorming_ && below(1000) < perMille; }
  template <class Item>
  Item oneOf(const std::vector<Item>& items) {
    return items.at(below(std::ssize(items)));
  }

  void turnDaemon() {
    rig_.turnClusterLoops();
    checkPools();
    promises_.checkResultsAreStored();
    rig_.turnRetention();
  }

  void calmDown() {
    isStorming_ = false;
    rig_.stateRoom = StateRoom::Everything;
    for (const auto& [name, cluster] : rig_.clusters) cluster->workDir.isFull = false;
    resume();
    for (int turn = 0; turn < kMaxCalmTurns && world_.violations.empty(); ++turn) {
      turnDaemon();
      const bool jobsAreGone = std::ranges::none_of(rig_.clusters, [](const auto& cluster) {
        return cluster.second->slurm.hasOwnActiveJob();
      });
      if (jobsAreGone && rig_.isQuiet()) return;
      rig_.advance(20s);
    }
    world_.violations.emplace_back(rig_.isQuiet() ? "a job is orphaned"
                                                  : "a sweep or an attempt never ends");
  }

  // Faults.

  void maybeCrash() {
    if (chance(4)) throw Crash{};
  }

  void restartLater() {
    rig_.crash();
    isInRequest_ = false;
    for (int64_t ticks = below(4) == 0 ? below(40) : 0; ticks > 0; --ticks) rig_.advance(10s);
  }

  void disturbStateDir() {
    if (!chance(rig_.stateRoom == StateRoom::Everything ? 12 : 100)) return;
    using enum StateRoom;
    rig_.stateRoom = oneOf<StateRoom>({Everything, Everything, DatabaseOnly, Nothing});
  }

  /// The daemon's threads log such an error and go on, and a request gets 503.
  void requireFullStateDir(const std::runtime_error& error) {
    const bool namesTheDisk = mentions(error.what(), "disk") || mentions(error.what(), "no room");
    if (rig_.stateRoom != StateRoom::Everything && namesTheDisk) return;
    world_.violations.push_back(std::string("the daemon failed: ") + error.what());
  }

  void rotateBackupsIfRoom() {
    try {
      rotateBackups(rig_.daemon().state);
    } catch (const std::runtime_error& error) {
      requireFullStateDir(error);
    }
    promises_.checkBackupRemains();
  }

  [[nodiscard]] bool awaitsRestore() const { return restore_ && restore_->backup; }

  void followRestore(Restore& restore, int64_t turn) {
    if (turn != restore.backupTurn && turn != restore.turn) return;
    // Both need room, which the operator would make.
    rig_.stateRoom = StateRoom::Everything;
    if (turn == restore.backupTurn) {
      const DaemonState& state = rig_.daemon().state;
      const fs::path outsideRotation = state.config()->stateDir / "saved.db";
      fs::copy_file(takeBackup(*state.config(), state.disk(), state.now()), outsideRotation);
      restore.backup = outsideRotation;
    } else if (const auto backup = std::exchange(restore.backup, std::nullopt)) {
      promises_.prepareForRestore(*backup);
      rig_.restore(*backup);
    }
  }

  Course courseOn(const Spec& spec, const std::string& node) {
    Course course{.untilReady = upTo(20s), .perStep = 1s + upTo(30s)};
    if (chance(40)) course.flaw = Json::parse(oneOf(kFlaws));
    if (chance(150)) course.outcomeDelay = upTo(kLongestOutcomeDelay);
    if (!isBenchmark(spec)) {
      if (chance(300)) course.untilFailure = 0s;
      return course;
    }
    const auto fail = [&](Cause cause, Blame blame, Duration after) {
      course.failure = {cause, blame};
      course.untilFailure = after;
    };
    if (chance(80)) fail(Cause::EngineCrash, Blame::Transient, course.untilReady + upTo(60s));
    if (node == "node1" && chance(150)) {
      fail(Cause::DiskFull, Blame::Node, 0s);
      course.failure.proof = oneOf<NodeProof>({NodeProof::None, NodeProof::FailedCheck});
    }
    if (chance(15)) {
      fail(Cause::SharedStorage, Blame::Transient, 0s);
      course.failure.isOfWeights = true;
    }
    if (spec.env.at("RECIPE_KEY") == "hungry" && spec.steps.front().conc > 2) {
      fail(Cause::GpuOutOfMemory, Blame::Recipe, 0s);
    }
    return course;
  }

  void disturb(FakeCluster& cluster) {
    FakeSlurm& slurm = cluster.slurm;
    if (chance(12)) slurm.downUntil = world_.now + upTo(200s);
    if (chance(12)) slurm.forgetJobs(1 + below(4));
    if (chance(30)) slurm.addForeignJob(oneOf(Strings{"training", "sweepd-1-of-another-daemon"}));
    if (chance(6)) cluster.storageAwayUntil = world_.now + upTo(300s);
    if (chance(cluster.workDir.isFull ? 100 : 6)) cluster.workDir.isFull = !cluster.workDir.isFull;
    if (chance(12)) slurm.drainedUntil[oneOf(Strings{"main", "small"})] = world_.now + upTo(200s);
    if (chance(20)) slurm.submitTime = below(2) == 0 ? Duration::zero() : upTo(2s);
    if (chance(20))
      slurm.nodeDrainedUntil[oneOf(Strings{"node1", "node2", "small1", "annex1"})] =
          world_.now + upTo(300s);
    if (chance(4)) cluster.readOnlyUntil = world_.now + upTo(100s);
    for (auto& entry : slurm.entries) {
      if (!entry.job.hasEnded() && chance(20)) entry.resistsCancelUntil = world_.now + upTo(100s);
      if (entry.agent && chance(15)) {
        slurm.kill(entry, oneOf<JobState>(
                              {JobState::NodeFailed, JobState::Preempted, JobState::Cancelled}));
      }
    }
  }

  // Requests.

  void request() {
    // A quarantine asks its cluster, where another request could come between.
    if (isInRequest_) return;
    isInRequest_ = true;
    using Request = void (Storm::*)();
    const auto chosen = oneOf<Request>(
        {&Storm::submit, &Storm::submit, &Storm::submit, &Storm::submit, &Storm::cancel,
         &Storm::cancel, &Storm::retry, &Storm::retry, &Storm::retry, &Storm::reuse, &Storm::reuse,
         &Storm::hold, &Storm::resume, &Storm::quarantine, &Storm::reload});
    try {
      const bool onlySubmits = promises_.acceptedSweeps().empty() || awaitsRestore();
      std::invoke(onlySubmits ? &Storm::submit : chosen, *this);
    } catch (const Refusal&) {
      // Such as a retry of what has a result.
    } catch (const std::runtime_error& error) {
      requireFullStateDir(error);
    }
    isInRequest_ = false;
  }

  Caller anyCaller() {
    return {.team = oneOf<TeamName>({"red", "blue", std::nullopt}),
            .actsForAllTeams = below(8) > 0};
  }

  void submit() {
    rig_.writeRecipes(
        entryOf("plain", fmt::format("{{tp: 1, conc-list: [1, 2, {}]}}", 3 + below(2))) +
        entryOf("hungry", "{tp: 2, conc-list: [1, 2, 4, 8]}") +
        entryOf("shared", "{tp: 4, conc-list: [1, 2, 4]}"));
    Json body{{"keys", {oneOf(Strings{"*", "plain", "shared", "hungry"})}},
              {"canary", oneOf(allNames<CanaryMode>())},
              {"fail_fast", below(5) == 0},
              {"priority", below(3)},
              {"fresh", below(6) == 0}};
    if (below(2) == 0 && !awaitsRestore()) body.emplace("pr", 1);
    if (below(8) == 0) body.emplace("max_gpu_hours", 0.2);
    if (below(8) == 0 && body.at("fresh") == false) body.emplace("if_changed", true);
    promises_.noteAccepted(rig_.daemon().sweeps.submit(body, anyCaller()).sweep.id);
  }

  void reuse() {
    Json body{{"pr", 1}, {"ref", "HEAD"}, {oneOf(Strings{"fill", "partial"}), true}};
    if (below(4) > 0) body.emplace("run_id", oneOf(promises_.acceptedSweeps()));
    promises_.noteAccepted(rig_.daemon().sweeps.reuse(body, anyCaller()).id);
  }

  /// Gives `action` a recent sweep, or one of its points.
  void onRecent(const auto& action) {
    const auto sweeps = promises_.acceptedSweeps();
    const SweepId sweep = *(sweeps.rbegin() + below(std::min<int64_t>(3, std::ssize(sweeps))));
    const auto points =
        rig_.read([&](Database& db) { return store::listPoints(db, {.sweep = sweep}); });
    if (points.empty() || below(2) == 0) return action(sweep);
    action(oneOf(points).id);
  }

  void cancel() {
    onRecent([this](auto id) { rig_.daemon().sweeps.cancel(id, anyCaller()); });
  }

  void retry() {
    onRecent([this](auto id) { rig_.daemon().sweeps.retry(id, anyCaller()); });
  }

  /// Its name depends on the annex.
  std::string mainPool() { return rig_.daemon().state.config()->pools.front().name; }

  void hold() {
    rig_.daemon().fleet.hold({HoldScope::Kind::Pool, mainPool()}, oneOf(allValues<HoldMode>()),
                             std::nullopt, {});
    isHeld_ = true;
  }

  void resume() {
    isHeld_ = false;
    rig_.daemon().fleet.resume({HoldScope::Kind::Pool, mainPool()}, {});
  }

  void quarantine() {
    const std::string node = oneOf(Strings{"node2", "node2", "mistyped"});
    rig_.daemon().fleet.quarantine({.pool = mainPool(), .node = node, .length = 1s + upTo(100s)},
                                   {});
  }

  void reload() {
    // Only a reload can refuse to abandon the annex's jobs, so the daemon must be running.
    RunningDaemon& daemon = rig_.daemon();
    const Fleet next{.hasAnnex = below(2) == 0, .smallGpus = oneOf<int64_t>({2, 8})};
    rig_.configure(next.settings());
    // A crash before the commit would start the daemon on a file that it never accepted.
    const bool wasStorming = std::exchange(isStorming_, false);
    try {
      daemon.fleet.reload({});
      fleet_ = next;
    } catch (const InputError&) {
      rig_.configure(fleet_.settings());
    } catch (const StoreError& error) {
      requireFullStateDir(error);
      rig_.configure(fleet_.settings());
    }
    isStorming_ = wasStorming;
  }

  /// By what Slurm holds, not by what the daemon believes.
  void checkPools() {
    if (rig_.clusters.at("lab")->slurm.attemptsIn("main") > 2 * kH200Nodes) {
      world_.violations.emplace_back("the pool exceeds its bounds");
    }
    int64_t jobsOfRed = 0;
    for (const auto& [name, cluster] : rig_.clusters)
      jobsOfRed += cluster->slurm.attemptsIn("main", "red");
    if (jobsOfRed > 2) world_.violations.emplace_back("a team passes its limit");
    if (!isHeld_) return;
    const auto pools = rig_.read([&](Database& db) { return rig_.daemon().fleet.pools(db); });
    if (pools.front().state == PoolState::Active) {
      world_.violations.emplace_back("an operator's hold is lost");
    }
  }

  std::mt19937_64 random_;
  Rig rig_;
  World& world_ = rig_.world;
  Promises promises_{rig_, kKeptSweeps};
  Fleet fleet_;
  std::optional<Restore> restore_;
  bool isStorming_ = true;
  bool isInRequest_ = false;
  bool isHeld_ = false;
};

}  // namespace

Strings runStorm(uint64_t seed, const RigOptions& options) {
  RigOptions ofSeed = options;
  // Every sweep then counts as large.
  if (seed % 3 == 0) ofSeed.batchSize = 2;
  return Storm(seed, ofSeed).run();
}

}  // namespace sweepd::simulation
