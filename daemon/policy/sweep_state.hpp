#pragma once

#include <string>

#include "store/model/states.hpp"

namespace sweepd {

struct SweepVerdict {
  SweepState state = SweepState::Queued;
  std::string reason;

  bool operator==(const SweepVerdict&) const = default;
};

/// The state that its points give to a sweep which is queued or running.
SweepVerdict judgeSweep(SweepState current, const PointCounts& counts);

}  // namespace sweepd
