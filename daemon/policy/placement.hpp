#pragma once

#include <optional>
#include <vector>

#include "store/model/fleet.hpp"
#include "store/model/point.hpp"

namespace sweepd {

int64_t usableNodes(int64_t poolNodes, const std::vector<Quarantine>& quarantines, Time now);

struct NodeChoice {
  Strings excluded;
  std::optional<std::string> probationNode;  ///< the one that this job must use, to try it
};

struct PoolNodes {
  int64_t spare = 0;  ///< beyond those that the job needs
  std::vector<Quarantine> quarantines;
  Strings onTrial;  ///< on probation with another job
};

/// Keeps a job off quarantined nodes and, while there are spare ones, off those that are on trial
/// or that it has failed on.
NodeChoice chooseNodes(const Point& point, const PoolNodes& nodes, Time now);

}  // namespace sweepd
