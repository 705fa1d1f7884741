#include "daemon/loop/engine.hpp"

#include "api/signing.hpp"
#include "daemon/intake/enrol.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

bool sameSite(const Cluster& a, const Cluster& b) {
  return a.slurm == b.slurm && a.workDir == b.workDir && a.ssh == b.ssh;
}

}  // namespace

World World::real() {
  return {
      wallClockMs, steadyClockMs, [] { return randomHex(8); },
      [](const Config& config, const Cluster& cluster) -> std::shared_ptr<Backend> {
        return connectSite({cluster.slurm, cluster.workDir, cluster.ssh, cluster.sshOptions,
                            revisionsFolder(config), config.stateDir / "ssh", programsFolder()});
      }};
}

Engine::Engine(Config config, World outside)
    : writer_(databaseFile(config), Database::Access::Write),
      world(std::move(outside)),
      readers(databaseFile(config)) {
  adopt(std::move(config));
  write(relane);
}

void Engine::adopt(Config config) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::shared_ptr<Backend>> backends;
  for (const auto& cluster : config.clusters) {
    const Cluster* before = config_ ? config_->cluster(cluster.name) : nullptr;
    const bool unchanged =
        before != nullptr && sameSite(*before, cluster) && before->sshOptions == cluster.sshOptions;
    backends[cluster.name] =
        unchanged ? backends_.at(cluster.name) : world.connect(config, cluster);
  }
  backends_ = std::move(backends);
  config_ = std::make_shared<const Config>(std::move(config));
}

void Engine::reconfigure(Config config) {
  {
    const std::scoped_lock lock(writing_);
    const auto old = this->config();
    for (const auto& cluster : old->clusters) {
      const Cluster* kept = config.cluster(cluster.name);
      if ((kept == nullptr || !sameSite(*kept, cluster)) &&
          !store::liveAttempts(writer_, cluster.name).empty()) {
        throw InputError("the cluster `" + cluster.name +
                         "` still has jobs; drain it before removing it or changing its backend, "
                         "ssh or work-dir");
      }
    }
    adopt(std::move(config));
  }
  write(relane);
  wake();
}

std::shared_ptr<const Config> Engine::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

void Engine::write(const std::function<void(Ledger&)>& change) {
  std::unique_lock turn(writing_);
  const auto current = config();
  Ledger ledger(writer_, *current, world.now());
  try {
    writer_.transaction([&] {
      change(ledger);
      ledger.settle();
      world.checkpoint();
    });
  } catch (const StoreError& error) {
    const std::scoped_lock lock(mutex_);
    trouble_ = error.what();
    throw;
  }
  turn.unlock();
  world.checkpoint();
  for (const auto& action : ledger.takeAfterCommit()) action();
}

std::string Engine::trouble() {
  std::unique_lock lock(mutex_);
  if (trouble_.empty()) return "";
  lock.unlock();
  try {
    write([](Ledger& ledger) {
      store::setSetting(ledger.db, "write-probe", std::to_string(ledger.now));
    });
  } catch (const StoreError& error) {
    return error.what();
  }
  lock.lock();
  return trouble_ = "";
}

std::shared_ptr<Backend> Engine::backend(const std::string& cluster) const {
  const std::scoped_lock lock(mutex_);
  const auto found = backends_.find(cluster);
  if (found == backends_.end()) {
    throw std::runtime_error("the cluster `" + cluster + "` is no longer configured");
  }
  return found->second;
}

ClusterHealth Engine::health(const std::string& cluster) const {
  const std::scoped_lock lock(mutex_);
  const auto found = health_.find(cluster);
  return found == health_.end() ? ClusterHealth{} : found->second;
}

void Engine::setHealth(const std::string& cluster, ClusterHealth health) {
  const std::scoped_lock lock(mutex_);
  health_[cluster] = std::move(health);
}

std::map<std::string, ClusterHealth> Engine::answering() const {
  const std::scoped_lock lock(mutex_);
  auto clusters = health_;
  // A poll that hangs reports no error until its deadline.
  std::erase_if(clusters, [&](const auto& entry) {
    return !entry.second.error.empty() ||
           world.steady() - entry.second.listedAtSteady > 3 * config_->pollMs + 10'000;
  });
  return clusters;
}

std::vector<PoolStatus> Engine::pools(Database& db) const {
  const auto current = config();
  const auto attempts = store::liveAttempts(db);
  const auto lanes = store::queuedLanes(db);
  std::vector<PoolStatus> all;
  for (const auto& pool : current->pools) {
    const ClusterHealth cluster = health(pool.cluster);
    PoolStatus& status =
        all.emplace_back(PoolStatus{.name = pool.name,
                                    .cluster = pool.cluster,
                                    .sku = pool.sku,
                                    .backend = pool.slurm ? "slurm" : "local",
                                    .runners = pool.runners,
                                    .nodes = pool.nodes,
                                    .gpus = pool.gpus(),
                                    .state = "active",
                                    .clusterError = cluster.error,
                                    .lastGoodPollAt = cluster.listedAt,
                                    .quarantined = store::quarantinesOf(db, pool.name)});
    for (const auto& attempt : attempts) {
      if (attempt.pool == pool.name && !attempt.concluded()) {
        (attempt.pending() ? status.gpusPending : status.gpusUsed) += attempt.gpus;
      }
    }
    for (const auto& lane : lanes) {
      if (!contains(split(lane.pools, ','), pool.name)) continue;
      const int64_t oldest = store::oldestQueuedAt(db, lane);
      status.oldestQueuedAt = status.queued == 0 ? oldest : std::min(status.oldestQueuedAt, oldest);
      status.queued += lane.queued;
    }
    if (const auto hold = store::holdOn(db, pool.cluster, pool.name, world.now())) {
      status.state = hold->mode == "draining" && status.gpusUsed + status.gpusPending == 0
                         ? "drained"
                         : hold->mode;
      status.reason = hold->reason;
    }
  }
  return all;
}

void Engine::wake() {
  const std::scoped_lock lock(mutex_);
  ++wakes_;
  woken_.notify_all();
}

void Engine::stop() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  woken_.notify_all();
}

bool Engine::stopping() const {
  const std::scoped_lock lock(mutex_);
  return stopping_;
}

bool Engine::sleep(int64_t milliseconds, uint64_t* wakesSeen) {
  std::unique_lock lock(mutex_);
  woken_.wait_for(lock, std::chrono::milliseconds(milliseconds),
                  [&] { return stopping_ || (wakesSeen != nullptr && *wakesSeen != wakes_); });
  return wakesSeen != nullptr && std::exchange(*wakesSeen, wakes_) != wakes_;
}

}  // namespace sweepd
