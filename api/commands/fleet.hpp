#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "api/commands/caller.hpp"
#include "api/commands/interface.hpp"
#include "api/commands/settings.hpp"
#include "recipes/base/node_condition.hpp"
#include "store/model/attempt.hpp"
#include "store/model/fleet.hpp"
#include "store/model/forecast.hpp"
#include "store/model/point.hpp"
#include "store/model/wait.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd {

enum class PoolState { Active, Paused, Draining, Drained };

constexpr auto namesOf(PoolState /*tag*/) {
  using enum PoolState;
  return std::to_array<Named<PoolState>>(
      {{Active, "active"}, {Paused, "paused"}, {Draining, "draining"}, {Drained, "drained"}});
}

struct PoolStatus {
  std::string name;
  std::string cluster;
  std::string sku;
  std::string backend;
  Strings runners;
  int64_t nodes = 0;
  int64_t gpus = 0;
  int64_t gpusUsed = 0;
  int64_t gpusPending = 0;
  int64_t queued = 0;
  std::optional<Time> oldestQueuedAt;
  PoolState state = PoolState::Active;
  std::optional<std::string> reason;  ///< of its hold
  std::optional<std::string> error;   ///< why it takes no job, although its cluster answers
  std::optional<std::string> clusterError;
  std::optional<Time> lastGoodPollAt;
  std::vector<Quarantine> quarantines;
  std::optional<int64_t> maxGpus;
  int64_t gpusOnHold = 0;  ///< of `gpusUsed`, kept for debugging
  std::optional<PoolCondition> condition;
  std::optional<Time> expectedStartAt;  ///< the scheduler's, of the first of its pending jobs
};

struct TeamStatus {
  std::string name;
  double weight = 1;
  std::optional<int64_t> maxGpus;
  std::map<std::string, int64_t> maxGpusByPool;
  std::optional<double> maxPriority;
  int64_t gpusHeld = 0;  ///< by its running and pending jobs
};

struct QuarantineOrder {
  std::optional<std::string> pool;  ///< needed where the node's name does not tell
  std::string node;
  std::string reason;
  std::optional<Duration> length;
};

struct WaitExplainer {
  /// The dispatcher's own reason for which a queued point does not start.
  std::function<WaitReason(const Point&)> ofQueued;
  /// What the scheduler knows of a job's wait, beside the job's own reason.
  std::function<Strings(const Attempt&)> ofPending;
};

class FleetCommands : public CommandInterface {
 public:
  virtual void hold(const HoldScope& scope, HoldMode mode, const std::optional<std::string>& reason,
                    const Caller& caller) = 0;
  virtual void resume(const HoldScope& scope, const Caller& caller) = 0;
  virtual void quarantine(const QuarantineOrder& order, const Caller& caller) = 0;
  /// In every pool, unless one is named.
  virtual void release(const std::string& node, const std::optional<std::string>& pool,
                       const Caller& caller) = 0;
  virtual void reload(const Caller& caller) = 0;
  /// Gives the file's path.
  virtual std::string backup(const Caller& caller) = 0;

  virtual std::shared_ptr<const ApiSettings> settings() = 0;
  virtual std::vector<PoolStatus> pools(Database& db) = 0;
  virtual std::vector<TeamStatus> teams(Database& db) = 0;
  virtual PointForecast forecast(Database& db, PointId point) = 0;
  virtual Estimate estimate(Database& db, const Sweep& sweep) = 0;
  /// For a sweep that is not stored.
  virtual Estimate estimate(Database& db, const Sweep& sweep, const std::vector<Point>& points) = 0;
  /// It reads `db`, and so must not outlive that snapshot.
  virtual WaitExplainer explainWaits(Database& db) = 0;
  /// Why the daemon cannot take work now, if it cannot.
  virtual std::optional<std::string> storeError() = 0;
};

}  // namespace sweepd
