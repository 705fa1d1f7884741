#pragma once

#include <memory>

#include "daemon/app/cluster_loop.hpp"
#include "daemon/app/fleet_service.hpp"
#include "daemon/app/sweep_service.hpp"
#include "daemon/retention/recovery.hpp"
#include "tests/simulation/fake_cluster.hpp"

namespace sweepd::simulation {

/// Unwinds the daemon as a kill would end it: no handler of its own catches this.
struct Crash {};

/// The real daemon, without its threads and its HTTP server.
struct RunningDaemon {
  struct Loops {
    ClusterLoop cluster;
    TidyingLoop tidying;
    Wakeups::Count wakesSeen = 0;
  };

  RunningDaemon(Config config, Dependencies dependencies)
      : state(std::move(config), std::move(dependencies)) {
    recoverAfterRestore(state);
  }

  DaemonState state;
  Intake intake{state};
  SweepService sweeps{state, intake};
  FleetService fleet{state, [](const Config& /*next*/) { return [] {}; }};
  RetentionTimer retention{state, std::nullopt};
  std::map<std::string, Loops> loops;
};

/// What the disk of state-dir still has room for.
enum class StateRoom { Everything, DatabaseOnly, Nothing };

struct RigOptions {
  std::optional<PlantedBug> bug;
  bool printsLog = false;
  int64_t batchSize = 2000;
  /// The repository and the store are real files under it.
  fs::path parent = "/dev/shm";
};

/// Runs the real daemon on fake clusters, with a clock that the caller moves.
class Rig {
 public:
  explicit Rig(RigOptions options = {});
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  FakeCluster& addCluster(const std::string& name, std::map<std::string, Strings> nodesByPartition);
  /// Writes the configuration's file, which a start or a reload then reads. `settings` is YAML.
  void configure(const std::string& settings);
  /// The common case: one cluster `lab`, whose pool `h200` has the nodes node1 and up.
  FakeCluster& configureOnePool(int nodes);
  void writeRecipes(const std::string& master);

  /// Starts it, where it is not running.
  RunningDaemon& daemon();
  void crash() { daemon_.reset(); }
  void restartWithBatchSize(int64_t batchSize) {
    crash();
    options_.batchSize = batchSize;
  }
  /// Stops the daemon, as an operator would first.
  void restore(const fs::path& backup);
  [[nodiscard]] fs::path databaseFile() const { return readConfig().databaseFile(); }

  /// What each cluster's thread does at this moment.
  void turnClusterLoops();
  void turnRetention();
  /// Moves the clock, and lets the jobs run.
  void advance(Duration interval);

  template <class Body>
  auto read(Body body) {
    return daemon().state.read(std::move(body));
  }
  /// No sweep is unfinished, and no job of the daemon's may exist.
  bool isQuiet();

  World world;
  std::map<std::string, std::unique_ptr<FakeCluster>> clusters;
  /// Of the daemon's wall clock.
  Duration clockSkew{};
  StateRoom stateRoom = StateRoom::Everything;
  std::function<void()> aroundCommit = [] {};

 private:
  [[nodiscard]] Config readConfig() const;
  [[nodiscard]] fs::space_info stateSpace() const;
  void beforeCommit() const;
  RunningDaemon::Loops& loopsOf(const std::string& cluster);

  RigOptions options_;
  fs::path folder_;
  std::unique_ptr<Logger> log_;
  int64_t tokens_ = 0;
  /// The daemon's short sleeps pass on its steady clock alone, so that the world keeps its ticks.
  Duration slept_{};
  std::unique_ptr<RunningDaemon> daemon_;
};

}  // namespace sweepd::simulation
