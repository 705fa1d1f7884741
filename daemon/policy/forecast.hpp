#pragma once

#include "daemon/policy/team_ledger.hpp"
#include "store/model/forecast.hpp"
#include "store/model/point.hpp"

/// Plays the queue forward in the order of dispatch, with the run times of history.
namespace sweepd {

struct ForecastSweep {
  TeamName team;
  bool awaitsCanary = false;
  std::map<std::string, Time> lastTurns;  ///< by pool
};

struct ForecastPool {
  const Pool* pool = nullptr;
  int64_t workingNodes = 0;
  bool isClosed = false;
};

/// The points that one job will run.
struct ForecastJob {
  std::vector<PointId> points;
  SweepId sweep;
  Arm arm;
  EligiblePools pools;
  double priority = 0;
  int64_t gpus = 0;  ///< that it uses
  int64_t nodes = 1;
  bool heldForCanary = false;
  Time queuedAt;
  Duration length{};
  Duration lengthByHistory{};  ///< without that of its points that have none
  Duration startup{};
};

/// One that has its GPUs, or waits for them in a scheduler.
struct DispatchedJob {
  ForecastJob job;
  TeamName team;
  std::string pool;
  int64_t gpusHeld = 0;
  std::optional<Time> startedAt;
  std::optional<Time> expectedStart;  ///< the scheduler's
};

struct ForecastInputs {
  std::vector<ForecastPool> pools;
  std::map<SweepId, ForecastSweep> sweeps;
  std::vector<DispatchedJob> dispatched;  ///< the oldest first
  std::vector<ForecastJob> queued;        ///< the oldest first
};

/// `teams` holds the dispatched jobs already.
Forecast forecast(const ForecastInputs& inputs, TeamLedger teams, const Policy& policy, Time now);

}  // namespace sweepd
