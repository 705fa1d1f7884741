#pragma once

#include "cluster/agent/worker/channel.hpp"

namespace sweepd::agent {

/// Reports what a command would find here. With a port range it also listens, and dials the peer
/// that a signal names, until it is told to stop.
void surveyPlace(const WorkOrder& order, Channel& channel);

}  // namespace sweepd::agent
