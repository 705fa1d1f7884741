#pragma once

#include <cstdint>

#include "recipes/base/time.hpp"

namespace sweepd {

/// The `policy` section of the configuration.
struct Policy {
  int64_t retries = 2;           ///< for transient failures
  Duration backoff = 5s;         ///< before the first of them
  Duration ageing = 30min;       ///< waiting this long is worth one point of priority
  Duration shareWindow = 6h;     ///< for this long, a team's use counts against its share
  Duration storageWait = 30min;  ///< for slow weights to become fast again
  Duration quarantine = 30min;
  double quarantineShare = 0.5;
};

}  // namespace sweepd
