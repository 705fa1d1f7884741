#pragma once

#include "api/commands/fleet.hpp"
#include "api/views/common.hpp"
#include "store/model/attempt.hpp"

/// Why a point waits, and for how long a sweep still will.
namespace sweepd::views {

struct PointReason {
  std::optional<WaitCode> code;  ///< absent for a point that does not wait
  std::string text;
};

/// `attempts` are the point's own, oldest first.
PointReason explainPoint(const Point& point, const std::vector<Attempt>& attempts,
                         const WaitExplainer& explainWait);

/// The reason with the point's place in its pools' queue.
Json why(Database& db, const Point& point, const WaitExplainer& explainWait);

struct Estimate {
  /// Absent while a point has no history, or no pool that is active.
  std::optional<Time> finishAt;
  int64_t pointsWithoutHistory = 0;
};

/// From earlier durations of the same recipes.
Estimate estimateEnd(Database& db, const Sweep& sweep, const std::vector<PoolStatus>& pools,
                     Time now);
Json estimate(const Sweep& sweep, const Estimate& estimate);

}  // namespace sweepd::views
