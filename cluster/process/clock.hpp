#pragma once

#include "recipes/base/time.hpp"

namespace sweepd {

inline Time wallClock() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

inline SteadyTime steadyClock() {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

}  // namespace sweepd
