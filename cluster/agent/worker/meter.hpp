#pragma once

#include "cluster/agent/worker/channel.hpp"

namespace sweepd::agent {

/// Reports readings until it is told to stop. It ends early where the GPUs cannot be read.
void runMeter(const WorkOrder& order, Channel& channel);

}  // namespace sweepd::agent
