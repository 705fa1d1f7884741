#pragma once

#include <map>

#include "store/model/ids.hpp"

/// What is expected of the queue. A time is absent where it cannot be told.
namespace sweepd {

struct PointForecast {
  std::optional<int64_t> position;  ///< among the queued points of its pools, from 1
  std::optional<Time> startAt;
  std::optional<int64_t> gpusHeld;
};

struct SweepForecast {
  std::optional<Time> startAt;
  std::optional<Time> finishAt;
};

struct Forecast {
  std::map<PointId, PointForecast> points;
  std::map<SweepId, SweepForecast> sweeps;
};

/// Of a sweep's unfinished points.
struct Estimate {
  /// As it will be held, for those points that have a history.
  std::optional<GpuTime> gpuTime;
  int64_t pointsWithoutHistory = 0;
  SweepForecast times;
};

}  // namespace sweepd
