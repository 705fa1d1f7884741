#pragma once

#include "cluster/protocol/spec.hpp"
#include "daemon/dispatch/assignment.hpp"

namespace sweepd {

/// The variables that a point's commands get.
Environment jobEnvironment(const Assignment& assignment, const Point& point);

/// Those of them that the request, the pool, the launch or the row's settings state.
Environment chosenVariables(const Assignment& assignment, const Point& point);

/// Its limit is doubled once the point has passed it while still advancing.
ReadySpec readySpecFor(const std::optional<Readiness>& readiness, const Point& point);

/// The usual one, doubled in the same way.
Duration timeLimitFor(const Point& point, Duration usual);

}  // namespace sweepd
