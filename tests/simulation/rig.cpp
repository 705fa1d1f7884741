#include "tests/simulation/rig.hpp"

#include "api/signing.hpp"
#include "daemon/intake/enrol.hpp"
#include "daemon/loop/dispatch.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"
#include "tests/memory_tree.hpp"

namespace sweepd::simulation {

Rig::Rig(int nodes, const std::string& settings, const fs::path& parent)
    : cluster(std::make_shared<FakeCluster>(nodes)),
      folder_(parent / ("sweepd-simulation-" + randomHex(8))) {
  fs::create_directories(folder_);
  Problems problems;
  config_ = parseConfig(R"(
repository: .
state-dir: .
clusters: {lab: {backend: slurm, pools: {h200: {nodes: )" +
                            std::to_string(nodes) + R"(}}}}
launches:
  - {match: {key: shared}, share-server: true, services: &server [{name: server, command: serve, ready: {}}], run: bench}
  - {services: *server, run: bench}
)" + settings,
                        folder_ / "sweepd.yaml", problems);
  problems.throwIfErrors();
}

Rig::~Rig() {
  crash();
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

Engine& Rig::engine() {
  if (engine_) return *engine_;
  engine_ = std::make_unique<Engine>(
      config_,
      World{[this] { return cluster->now + clockSkewMs; }, [this] { return cluster->now; },
            [this] { return std::to_string(++tokens_); },
            [this](const Config&, const Cluster&) { return cluster; }, [this] { atCommit(); }});
  commands_ = std::make_unique<DaemonCommands>(*engine_, [](const Config&) {});
  tracker_ = std::make_unique<Tracker>(*engine_, "lab");
  return *engine_;
}

DaemonCommands& Rig::commands() {
  engine();
  return *commands_;
}

void Rig::crash() {
  tracker_.reset();
  commands_.reset();
  engine_.reset();
}

void Rig::cycle() {
  engine();
  if (tracker_->poll()) tracker_->poll();
  dispatch(*engine_);
  tracker_->submit();
}

void Rig::pollAfter(int64_t milliseconds) {
  tracker_->submit();
  cluster->advance(milliseconds);
  tracker_->poll();
}

Sweep Rig::submit(const std::string& master, const Json& body) {
  const SweepRequest request = parseSweepRequest(body);
  const auto catalog = catalogOf({{"configs/a-master.yaml", master}});
  Draft draft =
      admit(config_, *catalog, planEntries(*catalog, {}, {{.keys = request.keys}}, request.options),
            request);
  Sweep sweep;
  engine().write([&](Ledger& ledger) { sweep = enrol(ledger, draft, {!request.fresh}); });
  return sweep;
}

bool Rig::quiet() {
  return engine().readers.read([](Database& db) {
    return store::countSweeps(db, state::kQueued) + store::countSweeps(db, state::kRunning) == 0 &&
           store::liveAttempts(db).empty();
  });
}

}  // namespace sweepd::simulation
