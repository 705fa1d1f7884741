#pragma once

#include "daemon/dispatch/plan.hpp"
#include "daemon/state/daemon_state.hpp"

/// Reads what `planDispatch` needs from the store.
namespace sweepd {

FleetSnapshot readFleet(Database& db, const DaemonState& state, const Config& config, Time now);

class StoredQueue final : public QueueView {
 public:
  StoredQueue(Database& db, StoredLaunches& launches, Time now)
      : db_(db), launches_(launches), now_(now) {}

  std::vector<QueueLine> lines() override;
  std::optional<QueueHead> next(const QueueLine& line, std::optional<QueuePosition> after,
                                int64_t maxNodes) override;
  Point pointAt(const QueueHead& head) override { return db_.get(head.position.point); }
  TeamName teamOf(SweepId sweep) override;
  std::optional<Time> lastTurn(SweepId sweep, const std::string& pool) override;
  std::vector<Point> armOf(const Point& point) override;
  std::optional<Prerequisite> storageCheckFor(const std::string& cluster,
                                              const std::string& model) override;
  std::optional<Attempt> latestAttemptAt(const Prerequisite& prerequisite) override;
  const StoredLaunch& launchOf(const Point& point) override { return launches_.of(point); }

 private:
  Database& db_;
  StoredLaunches& launches_;
  Time now_;
};

}  // namespace sweepd
