#pragma once

#include "daemon/config/config.hpp"

namespace sweepd::cli {

/// Warns of settings that are valid, and waste GPU time or falsify results.
void checkPoolSettings(const Config& config, Problems& problems);

}  // namespace sweepd::cli
