#pragma once

#include "cluster/protocol/spec.hpp"
#include "daemon/config/config.hpp"
#include "recipes/launch/layout.hpp"

namespace sweepd {

/// Gives the spec what every job on the pool has: its nodes, ports, checks and container, but no
/// image.
void addPoolSettings(const Config& config, const Pool& pool, const Layout& layout, Spec& spec);

/// Lists the sources of the spec's mounts for the node check. Call it once they are complete.
void addMountChecks(Spec& spec);

}  // namespace sweepd
