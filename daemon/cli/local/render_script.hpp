#pragma once

#include "daemon/intake/planner.hpp"

namespace sweepd::cli {

/// A batch script that runs the points as one job without a daemon. It first copies the agent and
/// the revision to the cluster, under work-dir/scripts.
std::string renderScript(const Config& config, const PlannedSweep& planned,
                         const std::vector<Point>& points);

}  // namespace sweepd::cli
