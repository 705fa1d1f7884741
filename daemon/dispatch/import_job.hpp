#pragma once

#include "cluster/protocol/spec.hpp"
#include "daemon/config/config.hpp"

namespace sweepd {

/// Where the pool's container runtime fetches an image.
std::string importUriOn(const Pool& pool, const std::string& image);

/// Starts on the login node, and ends at once where the pool has the image.
Spec importSpec(const Config& config, const Pool& pool, const std::string& image,
                const std::string& token);

}  // namespace sweepd
