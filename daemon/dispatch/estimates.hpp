#pragma once

#include "daemon/dispatch/fleet_snapshot.hpp"
#include "store/model/forecast.hpp"
#include "store/model/sweep.hpp"
#include "store/sqlite/database.hpp"

/// Reads the queue and the run times from the store, and forecasts them.
namespace sweepd {

struct FleetEstimate {
  std::map<PointId, PointForecast> points;
  std::map<SweepId, Estimate> sweeps;  ///< the unfinished ones
};

FleetEstimate estimateFleet(Database& db, const FleetSnapshot& fleet, const Config& config,
                            Time now);

/// For a sweep that is not stored, as if it joined the queue now.
Estimate estimatePlan(Database& db, const FleetSnapshot& fleet, const Config& config, Time now,
                      const Sweep& sweep, const std::vector<Point>& points);

}  // namespace sweepd
