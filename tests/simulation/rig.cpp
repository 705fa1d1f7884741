#include "tests/simulation/rig.hpp"

#include <iostream>

#include "api/http/signing.hpp"
#include "daemon/app/host.hpp"
#include "daemon/config/reading.hpp"
#include "daemon/retention/state_dir.hpp"
#include "daemon/state/batches.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::simulation {
namespace {

constexpr auto kCommonSettings = R"(
repository: repository
launches:
  - match: {key: shared}
    share-server: true
    services: &server [{name: server, command: serve, ready: {}}]
    run: bench
  - {services: *server, run: bench}
)";

/// The daemon asks for a turn sooner than this when it has just moved something on.
constexpr Duration kShortSleep = 250ms;
constexpr int kMaxTurnsAtOnce = 2;

/// No fault of the clusters may cost the daemon an error or an invariant.
class WatchfulLog final : public Logger {
 public:
  WatchfulLog(World& world, bool prints) : world_(world), prints_(prints) {}

  void write(LogLevel level, const std::string& message, const Json& about) override {
    if (prints_) {
      std::cerr << fmt::format("{} {} {} {}\n", describeTime(world_.now), level, message,
                               dump(about));
    }
    if (level == LogLevel::Error || mentions(message, "sweepd has a fault")) {
      world_.violations.push_back("the daemon logged: " + message);
    }
  }

 private:
  World& world_;
  bool prints_;
};

}  // namespace

Rig::Rig(RigOptions options)
    : options_(std::move(options)),
      folder_(options_.parent / ("sweepd-simulation-" + randomHex(8))),
      log_(std::make_unique<WatchfulLog>(world, options_.printsLog)) {
  fs::create_directories(folder_ / "repository/configs");
  fs::create_directories(folder_ / "state");
}

Rig::~Rig() {
  crash();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

FakeCluster& Rig::addCluster(const std::string& name,
                             std::map<std::string, Strings> nodesByPartition) {
  clusters[name] = std::make_unique<FakeCluster>(world, std::move(nodesByPartition), options_.bug);
  return *clusters[name];
}

void Rig::configure(const std::string& settings) {
  writeAtomically(folder_ / "sweepd.yaml", kCommonSettings + settings);
}

FakeCluster& Rig::configureOnePool(int nodes) {
  configure(
      fmt::format("clusters: {{lab: {{backend: slurm, work-dir: {}, pools: {{h200: {{partition: "
                  "main, nodes: {}}}}}}}}}",
                  kWorkDir, nodes));
  Strings names;
  for (int number = 1; number <= nodes; ++number) names.push_back(fmt::format("node{}", number));
  return addCluster("lab", {{"main", names}});
}

void Rig::writeRecipes(const std::string& master) {
  writeAtomically(folder_ / "repository/configs/a-master.yaml", master);
}

Config Rig::readConfig() const {
  Problems problems;
  Config config = loadConfig(folder_ / "sweepd.yaml", problems);
  problems.throwIfErrors();
  return config;
}

fs::space_info Rig::stateSpace() const {
  // The daemon keeps a quarter of so small a disk for its database.
  constexpr uintmax_t kCapacity = 400 * kMebibyte;
  uintmax_t free = 0;
  if (stateRoom == StateRoom::Everything) free = kCapacity;
  if (stateRoom == StateRoom::DatabaseOnly) free = kCapacity / 4;
  return {kCapacity, free, free};
}

void Rig::beforeCommit() const {
  aroundCommit();
  if (stateRoom == StateRoom::Nothing) throw StoreError("database or disk is full");
}

void Rig::restore(const fs::path& backup) {
  crash();
  restoreDatabase(readConfig(), backup);
}

RunningDaemon& Rig::daemon() {
  if (daemon_) return *daemon_;
  daemon_ = std::make_unique<RunningDaemon>(
      readConfig(),
      Dependencies{
          .logger = *log_,
          .wallClock = [this] { return world.now + clockSkew; },
          .steadyClock =
              [this] {
                return SteadyTime(world.now.time_since_epoch() + slept_ + world.timeInCalls);
              },
          .randomText = [this] { return std::to_string(++tokens_); },
          .connect = [this](const Config& /*config*/,
                            const Cluster& cluster) { return clusters.at(cluster.name)->site(); },
          .spaceOf = [this](const fs::path& /*folder*/) { return stateSpace(); },
          .beforeCommit = [this] { beforeCommit(); },
          .afterCommit = [this] { aroundCommit(); },
          .batchSize = options_.batchSize});
  return *daemon_;
}

RunningDaemon::Loops& Rig::loopsOf(const std::string& cluster) {
  RunningDaemon& running = daemon();
  if (!running.loops.contains(cluster)) {
    running.loops.emplace(cluster,
                          RunningDaemon::Loops{{running.state, cluster}, {running.state, cluster}});
  }
  return running.loops.at(cluster);
}

void Rig::turnClusterLoops() {
  for (const auto& [name, cluster] : clusters) {
    RunningDaemon::Loops& loops = loopsOf(name);
    if (daemon().state.wakeups().sleepUntilWoken(0s, loops.wakesSeen)) loops.cluster.noteWake();
    for (int turns = 1; turns <= kMaxTurnsAtOnce; ++turns) {
      const Duration sleep = loops.cluster.turn();
      if (sleep > kShortSleep) break;
      slept_ += std::max(sleep, Duration::zero());
    }
  }
}

void Rig::turnRetention() {
  finishBatches(daemon().state);
  daemon().intake.discardAbandonedPoints();
  for (const auto& [name, cluster] : clusters) {
    try {
      loopsOf(name).tidying.turn();
    } catch (const std::system_error&) {
      // Pruning met a storage fault. The daemon's thread logs that, and goes on.
    }
  }
  if (daemon().retention.takeTurn()) expireStateDir(daemon().state);
}

void Rig::advance(Duration interval) {
  world.now += interval;
  for (const auto& [name, cluster] : clusters) cluster->slurm.runAgents(interval);
  for (const auto& [name, cluster] : clusters) cluster->slurm.startPendingJobs();
}

bool Rig::isQuiet() {
  return read([](Database& db) {
    const int64_t unfinished =
        store::countSweeps(db, SweepState::Queued) + store::countSweeps(db, SweepState::Running);
    return unfinished == 0 && store::liveAttempts(db).empty();
  });
}

}  // namespace sweepd::simulation
