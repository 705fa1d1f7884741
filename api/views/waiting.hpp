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
Json why(Database& db, const Point& point, FleetCommands& fleet);

Json estimate(const Estimate& estimate);

}  // namespace sweepd::views
