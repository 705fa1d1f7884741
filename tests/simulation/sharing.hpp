#pragma once

#include "recipes/base/text.hpp"

namespace sweepd::simulation {

/// Lets teams compete for two pools, in `seeds` ways, and holds estimates against what then
/// happens. Prints the figures, and gives the promises that were broken.
Strings runSharing(int64_t seeds);

}  // namespace sweepd::simulation
