#pragma once

#include "store/model/point.hpp"

namespace sweepd {

/// As much of a line's first point as ranking needs. A pass ranks every line and starts few, and
/// reading a whole point means parsing its row.
struct QueueHead {
  QueueLine line;
  QueuePosition position;
  Arm arm;
  Time queuedAt;
};

}  // namespace sweepd
