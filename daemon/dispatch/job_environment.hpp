#pragma once

#include "cluster/protocol/spec.hpp"
#include "daemon/dispatch/assignment.hpp"

namespace sweepd {

/// The variables that a point's commands get.
Environment jobEnvironment(const Assignment& assignment, const Point& point);

/// Its limit is doubled once the point has passed it while still advancing.
ReadySpec readySpecFor(const std::optional<Readiness>& readiness, const Point& point);

/// The pool's, doubled in the same way.
Duration timeLimitFor(const Pool& pool, const Point& point);

}  // namespace sweepd
