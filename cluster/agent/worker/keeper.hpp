#pragma once

#include "cluster/agent/worker/channel.hpp"

namespace sweepd::agent {

/// Serves a keeper's order until it is told to stop.
void keepNode(const WorkOrder& order, Channel& channel);

}  // namespace sweepd::agent
