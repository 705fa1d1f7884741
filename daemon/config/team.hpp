#pragma once

#include <map>
#include <optional>

#include "recipes/base/text.hpp"

namespace sweepd {

/// People who share limits, and one share of each pool.
struct Team {
  std::string name;
  double weight = 1;
  std::optional<int64_t> maxGpus;
  std::map<std::string, int64_t> maxGpusByPool;
  std::optional<double> maxPriority;
  std::optional<std::string> account;  ///< in Slurm, in place of the pool's
  /// As sweepd names callers: `github:LOGIN` and `slack:ID`, in lower case.
  Strings members;
};

}  // namespace sweepd
