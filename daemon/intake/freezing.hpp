#pragma once

#include "daemon/config/config.hpp"
#include "daemon/git/revision.hpp"
#include "daemon/state/state_disk.hpp"

namespace sweepd {

bool isFrozen(const Config& config, const std::string& revision);

/// Copies the revision to state-dir, unless it is there.
void freeze(const Config& config, const StateDisk& disk, const Revision& revision);

}  // namespace sweepd
