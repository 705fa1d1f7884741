#pragma once

#include "store/records.hpp"

namespace sweepd {

/// A quarantine without an end is an operator's.
inline bool isOnProbation(const Quarantine& quarantine, int64_t now) {
  return quarantine.until > 0 && quarantine.until <= now;
}

int64_t usableNodes(int64_t poolNodes, const std::vector<Quarantine>& quarantined, int64_t now);

struct NodeChoice {
  Strings exclude;
  std::string probation;  ///< the node that this job must use, to try it
};

/// Keeps a job off quarantined nodes and, while `spareNodes` allow, off those that are on trial
/// with another job or that it has failed on.
NodeChoice chooseNodes(const Point& point, int64_t spareNodes,
                       const std::vector<Quarantine>& quarantined, const Strings& onTrial,
                       int64_t now);

}  // namespace sweepd
