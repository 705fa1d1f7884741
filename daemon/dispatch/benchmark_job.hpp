#pragma once

#include <vector>

#include "cluster/site/messages.hpp"
#include "daemon/dispatch/assignment.hpp"

/// Turns points into exactly what a cluster is handed. Pure, so `sweepd render` shows the same.
namespace sweepd {

/// `points` share one server start, and are in the order of their slots.
Submission benchmarkJob(const Assignment& assignment, const std::vector<Point>& points);

/// What every spec has that runs commands of the sweep's revision.
Spec specInRevision(const Assignment& assignment);

}  // namespace sweepd
