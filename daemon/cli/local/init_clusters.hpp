#pragma once

#include "recipes/catalog/catalog.hpp"

namespace sweepd::cli {

/// The `clusters` of a new configuration, from runners.yaml and from this host's Slurm.
std::string clustersText(const Catalog& catalog);

}  // namespace sweepd::cli
