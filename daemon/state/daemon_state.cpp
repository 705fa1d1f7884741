#include "daemon/state/daemon_state.hpp"

#include "daemon/state/reconfiguration.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {
namespace {

Duration longestPollGap(const Config& config) { return 3 * config.pollInterval + 10s; }

}  // namespace

DaemonState::DaemonState(Config config, Dependencies dependencies)
    : writer_(std::make_unique<Writer>(config.databaseFile())),
      readers_(config.databaseFile()),
      dependencies_(std::move(dependencies)),
      metrics_(now()) {
  sites_ = connectSites(config);
  config_ = std::make_shared<const Config>(std::move(config));
  write(adoptPools);
}

DaemonState::~DaemonState() = default;

std::shared_ptr<const Config> DaemonState::config() const {
  const std::scoped_lock lock(mutex_);
  return config_;
}

DaemonState::Sites DaemonState::connectSites(const Config& config) const {
  const auto previous = this->config();
  Sites sites;
  for (const auto& cluster : config.clusters) {
    const Cluster* before = previous ? previous->cluster(cluster.name) : nullptr;
    const bool isUnchanged = before != nullptr && isSameSite(*before, cluster) &&
                             before->sshOptions == cluster.sshOptions;
    sites[cluster.name] = isUnchanged ? site(cluster.name) : dependencies_.connect(config, cluster);
  }
  return sites;
}

void DaemonState::reconfigure(Config config, const Change& change) {
  std::unique_lock turn(writing_);
  const auto previous = this->config();
  auto next = std::make_shared<const Config>(std::move(config));
  Sites sites = connectSites(*next);
  const Actions actions = commit(*next, [&](Transaction& transaction) {
    refuseToAbandonJobs(transaction, *previous);
    adoptPools(transaction);
    change(transaction);
  });
  {
    const std::scoped_lock lock(mutex_);
    config_ = std::move(next);
    sites_ = std::move(sites);
  }
  turn.unlock();
  runAfterCommit(actions);
}

void DaemonState::write(const Change& change) {
  std::unique_lock turn(writing_);
  const Actions actions = commit(*config(), change);
  turn.unlock();
  runAfterCommit(actions);
}

void DaemonState::writeStaged(const Change& change) {
  std::unique_lock turn(writing_);
  Actions actions;
  writer_->withoutForeignKeys([&] { actions = commit(*config(), change); });
  turn.unlock();
  runAfterCommit(actions);
}

DaemonState::Actions DaemonState::commit(const Config& config, const Change& change) {
  Transaction transaction(*writer_, config, now(), log(), batchSize());
  try {
    writer_->transaction([&] {
      change(transaction);
      transaction.applyConsequences();
      dependencies_.beforeCommit();
    });
  } catch (const StoreError&) {
    const std::scoped_lock lock(mutex_);
    lastWriteFailed_ = true;
    throw;
  }
  return transaction.takeAfterCommit();
}

void DaemonState::runAfterCommit(const Actions& actions) const {
  dependencies_.afterCommit();
  for (const auto& action : actions) action();
}

std::optional<std::string> DaemonState::storeError() {
  if (auto lack = disk().lackOfRoom()) return lack;
  std::unique_lock lock(mutex_);
  if (!lastWriteFailed_) return std::nullopt;
  lock.unlock();
  // A transaction that writes nothing succeeds on a full disk, and so proves nothing.
  try {
    write([](Transaction& transaction) { transaction.fleet().probeWrite(); });
  } catch (const StoreError& error) {
    return error.what();
  }
  lock.lock();
  lastWriteFailed_ = false;
  return std::nullopt;
}

std::shared_ptr<Site> DaemonState::site(const std::string& cluster) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sites_.find(cluster);
  if (found == sites_.end()) {
    throw std::runtime_error("the cluster `" + cluster + "` is no longer configured");
  }
  return found->second;
}

ClusterHealth DaemonState::health(const std::string& cluster) const {
  const std::scoped_lock lock(mutex_);
  const auto found = health_.find(cluster);
  if (found == health_.end()) return {};
  ClusterHealth health = found->second;
  health.isOverdue = steadyNow() - health.lastGoodPollOnSteadyClock > longestPollGap(*config_);
  return health;
}

void DaemonState::setHealth(const std::string& cluster, ClusterHealth health) {
  const std::scoped_lock lock(mutex_);
  health_[cluster] = std::move(health);
}

}  // namespace sweepd
