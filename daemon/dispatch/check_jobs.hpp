#pragma once

#include "cluster/site/messages.hpp"
#include "daemon/dispatch/assignment.hpp"
#include "store/model/point.hpp"

/// Jobs that test what has failed, so that no benchmark has to.
namespace sweepd {

/// On the login node: whether the storage now gives the point's weights fast enough.
Submission storageCheckJob(const Assignment& assignment, const Point& point);
/// On a node whose quarantine is up: the checks that start every benchmark, and its GPUs' error
/// counts.
Submission nodeCheckJob(const Config& config, const Pool& pool, const std::string& node,
                        const std::string& token);

}  // namespace sweepd
