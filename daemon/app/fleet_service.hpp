#pragma once

#include <functional>
#include <mutex>

#include "api/commands/fleet.hpp"
#include "daemon/app/recent_estimate.hpp"
#include "daemon/state/daemon_state.hpp"

namespace sweepd {

class FleetService final : public FleetCommands {
 public:
  /// Readies whatever else follows the configuration, and may refuse it by throwing InputError.
  /// What it gives is called once the new configuration is in force, and must not fail.
  using PrepareReload = std::function<std::function<void()>(const Config&)>;

  FleetService(DaemonState& state, PrepareReload prepareReload)
      : state_(state), prepareReload_(std::move(prepareReload)) {}

  void hold(const HoldScope& scope, HoldMode mode, const std::optional<std::string>& reason,
            const Caller& caller) override;
  void resume(const HoldScope& scope, const Caller& caller) override;
  void quarantine(const QuarantineOrder& order, const Caller& caller) override;
  void release(const std::string& node, const std::optional<std::string>& pool,
               const Caller& caller) override;
  void reload(const Caller& caller) override;
  std::string backup(const Caller& caller) override;

  std::shared_ptr<const ApiSettings> settings() override;
  std::vector<PoolStatus> pools(Database& db) override;
  std::vector<TeamStatus> teams(Database& db) override;
  PointForecast forecast(Database& db, PointId point) override;
  Estimate estimate(Database& db, const Sweep& sweep) override;
  Estimate estimate(Database& db, const Sweep& sweep, const std::vector<Point>& points) override;
  WaitExplainer explainWaits(Database& db) override;
  std::optional<std::string> storeError() override { return state_.storeError(); }

 private:
  void refuseUnknownNode(const Pool& pool, const std::string& node);

  DaemonState& state_;
  PrepareReload prepareReload_;
  std::mutex reloading_;
  RecentEstimate recentEstimate_{state_};
};

}  // namespace sweepd
