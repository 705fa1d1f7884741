#pragma once

#include <optional>
#include <vector>

#include "store/model/fleet.hpp"
#include "store/model/point.hpp"

namespace sweepd {

struct PoolNodes {
  int64_t spare = 0;  ///< beyond those that the job needs
  std::vector<Quarantine> quarantines;
  Strings suspects;
};

/// The quarantined nodes and, while there are spare ones, those that the point has failed on, the
/// suspects, and those of its earlier repeats.
Strings nodesToExclude(const Point& point, const PoolNodes& nodes);

}  // namespace sweepd
