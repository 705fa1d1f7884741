#pragma once

#include <vector>

#include "cluster/site/messages.hpp"
#include "daemon/dispatch/assignment.hpp"

namespace sweepd {

/// What must succeed on the login node before the point gets GPUs of the pool, in order.
std::vector<Prerequisite> prerequisitesOf(const Pool& pool, const Launch& launch,
                                          const Point& point);

Submission prerequisiteJob(const Assignment& assignment, const Prerequisite& prerequisite,
                           const Point& point);

}  // namespace sweepd
