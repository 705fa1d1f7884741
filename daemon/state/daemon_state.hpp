#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "api/http/github_client.hpp"
#include "api/metrics/metrics.hpp"
#include "cluster/site/site.hpp"
#include "daemon/state/cluster_health.hpp"
#include "daemon/state/fair_mutex.hpp"
#include "daemon/state/state_disk.hpp"
#include "daemon/state/transaction.hpp"
#include "daemon/state/wakeups.hpp"
#include "store/sqlite/readers.hpp"

namespace sweepd {

/// All that the daemon takes from outside, so that a simulation can stand in for it.
struct Dependencies {
  Logger& logger;
  std::function<Time()> wallClock;
  std::function<SteadyTime()> steadyClock;
  /// Makes an attempt's token unguessable.
  std::function<std::string()> randomText;
  std::function<std::shared_ptr<Site>(const Config&, const Cluster&)> connect;
  SpaceOf spaceOf = hostSpaceOf;
  /// Where a simulation crashes the daemon, or fails a commit.
  std::function<void()> beforeCommit = [] {};
  std::function<void()> afterCommit = [] {};
  /// The most points of a large sweep that one transaction changes.
  int64_t batchSize = 2000;
};

/// What the daemon's threads share: the configuration, the store's one writer, and the clusters
/// with their health.
class DaemonState {
 public:
  using Change = std::function<void(Transaction&)>;

  DaemonState(Config config, Dependencies dependencies);
  DaemonState(const DaemonState&) = delete;
  DaemonState& operator=(const DaemonState&) = delete;
  ~DaemonState();

  [[nodiscard]] std::shared_ptr<const Config> config() const;
  /// Commits `change` with the new configuration, which then takes effect. When it throws, as for
  /// jobs that would be abandoned, nothing has changed.
  void reconfigure(Config config, const Change& change);

  /// Runs `change` and all that follows from it as one transaction. Writers take turns.
  void write(const Change& change);
  /// The same for points whose sweep is not stored yet.
  void writeStaged(const Change& change);
  [[nodiscard]] int64_t batchSize() const { return dependencies_.batchSize; }
  template <class Body>
  auto read(Body body) {
    return readers_.read(std::move(body));
  }
  /// Why the store cannot be written, if it cannot.
  std::optional<std::string> storeError();
  [[nodiscard]] StateDisk disk() const {
    return StateDisk(config()->stateDir, dependencies_.spaceOf);
  }

  /// Throws for a cluster that is not configured.
  [[nodiscard]] std::shared_ptr<Site> site(const std::string& cluster) const;
  [[nodiscard]] ClusterHealth health(const std::string& cluster) const;
  void setHealth(const std::string& cluster, ClusterHealth health);

  [[nodiscard]] Time now() const { return dependencies_.wallClock(); }
  [[nodiscard]] SteadyTime steadyNow() const { return dependencies_.steadyClock(); }
  [[nodiscard]] std::string randomText() const { return dependencies_.randomText(); }
  [[nodiscard]] Logger& log() const { return dependencies_.logger; }
  Metrics& metrics() { return metrics_; }
  Readers& readers() { return readers_; }
  Wakeups& wakeups() { return wakeups_; }
  github::Client& github() { return github_; }

 private:
  using Sites = std::map<std::string, std::shared_ptr<Site>>;
  using Actions = std::vector<std::function<void()>>;

  [[nodiscard]] Sites connectSites(const Config& config) const;
  /// Needs `writing_`. Gives what is to run after the commit.
  Actions commit(const Config& config, const Change& change);
  void runAfterCommit(const Actions& actions) const;

  /// First, so that it closes last: only then does SQLite fold its log into the database file.
  std::unique_ptr<Writer> writer_;
  FairMutex writing_;
  Readers readers_;
  Dependencies dependencies_;
  Metrics metrics_;
  Wakeups wakeups_;
  github::Client github_{[this] { return now(); }, [this] { return wakeups_.isStopping(); }};

  /// Guards the rest.
  mutable std::mutex mutex_;
  std::shared_ptr<const Config> config_;
  Sites sites_;
  std::map<std::string, ClusterHealth> health_;
  bool lastWriteFailed_ = false;
};

}  // namespace sweepd
