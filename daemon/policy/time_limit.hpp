#pragma once

#include "store/model/point.hpp"
#include "store/model/usage.hpp"

namespace sweepd {

/// The time to ask for, so that Slurm can fit a job into a gap. `runTimes` are those of the job's
/// points. Nothing unless each has run just so before, and none has failed since it was asked for.
std::optional<Duration> timeLimitByHistory(const std::vector<Point>& points,
                                           const std::vector<std::optional<RunTime>>& runTimes);

}  // namespace sweepd
