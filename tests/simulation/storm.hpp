#pragma once

#include "tests/simulation/rig.hpp"

namespace sweepd::simulation {

/// One seeded run: a storm of faults and requests, then calm, then the checks. Gives the promises
/// that were broken.
Strings runStorm(uint64_t seed, const RigOptions& options);

}  // namespace sweepd::simulation
