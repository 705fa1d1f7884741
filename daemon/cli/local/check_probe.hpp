#pragma once

#include "daemon/cli/local/check_fleet.hpp"
#include "daemon/cli/local/commands.hpp"

namespace sweepd::cli {

/// Runs a short job on each pool at once, without the daemon. Prints what each node offers.
void probePools(const Config& config, const std::vector<const Pool*>& pools, const FleetFit& fit,
                const CheckArguments& arguments, Problems& problems);

}  // namespace sweepd::cli
