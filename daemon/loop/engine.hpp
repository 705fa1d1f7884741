#pragma once

#include <condition_variable>
#include <mutex>

#include "api/commands.hpp"
#include "api/metrics.hpp"
#include "cluster/backend.hpp"
#include "daemon/loop/ledger.hpp"
#include "store/readers.hpp"

namespace sweepd {

/// All that the engine takes from outside, so that a simulation can stand in for it.
struct World {
  std::function<int64_t()> now;
  std::function<int64_t()> steady;
  std::function<std::string()> random;
  std::function<std::shared_ptr<Backend>(const Config&, const Cluster&)> connect;
  /// Called just before and just after each commit.
  std::function<void()> checkpoint = [] {};

  static World real();
};

struct ClusterHealth {
  std::string error;
  int64_t listedAt = 0;
  int64_t listedAtSteady = 0;
  std::set<std::string> busyRunnerNames;
};

/// What the daemon's threads share: the configuration, the store's one writer, the clusters and
/// their health.
class Engine {
  // First, so that it closes last: only then does SQLite fold its log into the database file.
  Database writer_;

 public:
  Engine(Config config, World outside);

  [[nodiscard]] std::shared_ptr<const Config> config() const;
  /// Throws InputError when the new configuration would abandon running jobs.
  void reconfigure(Config config);

  /// Runs `change` and all that follows from it as one transaction. Writers take turns.
  void write(const std::function<void(Ledger&)>& change);
  /// Why the store cannot be written; empty when it can.
  std::string trouble();

  /// Throws for a cluster that is not configured.
  [[nodiscard]] std::shared_ptr<Backend> backend(const std::string& cluster) const;
  [[nodiscard]] ClusterHealth health(const std::string& cluster) const;
  void setHealth(const std::string& cluster, ClusterHealth health);
  /// The clusters that have answered lately, and so may be given work.
  [[nodiscard]] std::map<std::string, ClusterHealth> answering() const;
  std::vector<PoolStatus> pools(Database& db) const;

  void wake();
  void stop();
  [[nodiscard]] bool stopping() const;
  /// Returns at a stop, and at a wake later than `*wakesSeen` where that is given. True when woken.
  bool sleep(int64_t milliseconds, uint64_t* wakesSeen = nullptr);

  const World world;
  Metrics metrics;
  Readers readers;

 private:
  void adopt(Config config);

  mutable std::mutex mutex_;
  std::shared_ptr<const Config> config_;
  std::map<std::string, std::shared_ptr<Backend>> backends_;
  std::map<std::string, ClusterHealth> health_;
  std::string trouble_;
  std::condition_variable woken_;
  uint64_t wakes_ = 0;
  bool stopping_ = false;

  std::mutex writing_;
};

inline fs::path databaseFile(const Config& config) { return config.stateDir / "sweepd.db"; }
inline fs::path revisionsFolder(const Config& config) { return config.stateDir / "revisions"; }
inline fs::path keptFolder(const Config& config, int64_t attemptId) {
  return config.stateDir / "attempts" / std::to_string(attemptId);
}
/// Where the agents and `sweepd-sim` are: beside this program.
inline fs::path programsFolder() { return ownExecutable().parent_path(); }

}  // namespace sweepd
