#pragma once

#include <cstdint>
#include <string>

#include "recipes/base/json.hpp"

namespace sweepd {

/// Milliseconds since the epoch.
int64_t currentTime();
/// RFC 3339 in UTC; null for 0.
Json timestamp(int64_t milliseconds);

}  // namespace sweepd
