#pragma once

#include "recipes/catalog/catalog.hpp"

namespace sweepd::cli {

struct ClusterWishes {
  bool servesEveryRunner = false;
  bool allowsContainer = true;
  Environment env;
};

/// The `clusters` of a new configuration, from runners.yaml and from this host's Slurm.
std::string clustersText(const Catalog& catalog, const ClusterWishes& wishes);

}  // namespace sweepd::cli
