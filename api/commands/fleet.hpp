#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "api/commands/caller.hpp"
#include "api/commands/interface.hpp"
#include "api/commands/settings.hpp"
#include "store/model/fleet.hpp"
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
};

struct QuarantineOrder {
  std::optional<std::string> pool;  ///< needed where the node's name does not tell
  std::string node;
  std::string reason;
  std::optional<Duration> length;
};

/// Gives the dispatcher's own reason for which a queued point does not start.
using WaitExplainer = std::function<WaitReason(const Point&)>;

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
  /// It reads `db`, and so must not outlive that snapshot.
  virtual WaitExplainer explainWaits(Database& db) = 0;
  /// Why the daemon cannot take work now, if it cannot.
  virtual std::optional<std::string> storeError() = 0;
};

}  // namespace sweepd
