#pragma once

#include "recipes/catalog/runners.hpp"

namespace sweepd {

/// One of the Slurm clusters that InferenceX's runners.yaml describes.
struct InferenceXCluster {
  std::string name;
  Strings partitions;  ///< the usual one first
  Strings labels;      ///< those that name a runner of it
  int64_t gpusPerNode = 0;
  int64_t runners = 0;
  /// The rest of what it says, under the keys of a pool.
  Json settings;
};

std::vector<InferenceXCluster> clustersIn(const Runners& runners);

}  // namespace sweepd
