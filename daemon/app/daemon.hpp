#pragma once

#include <functional>
#include <string>

#include "daemon/config/config.hpp"

namespace sweepd {

/// Serves until SIGTERM or SIGINT, and leaves jobs running. `whenReady` gets the daemon's URL, on a
/// thread of its own. Throws InputError or StoreError when it cannot start.
void serve(Config config, const std::function<void(const std::string&)>& whenReady = {});

}  // namespace sweepd
