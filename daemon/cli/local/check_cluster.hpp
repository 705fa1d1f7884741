#pragma once

#include "daemon/config/config.hpp"

namespace sweepd::cli {

/// Tries the login node: the agent, the commands that jobs need, and each pool's partition.
/// Gives the pools to which a job can be sent.
std::vector<const Pool*> checkCluster(const Config& config, const Cluster& cluster,
                                      Problems& problems);

}  // namespace sweepd::cli
