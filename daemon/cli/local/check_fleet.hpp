#pragma once

#include "daemon/config/config.hpp"
#include "recipes/catalog/matrix_row.hpp"

namespace sweepd::cli {

/// What the recipes ask of one pool.
struct PoolNeeds {
  std::string image;  ///< of the first that it serves
  bool needsPython = false;
  bool needsEtcd = false;
};

struct FleetFit {
  size_t submittable = 0;                  ///< recipes
  std::map<std::string, PoolNeeds> needs;  ///< by pool
};

/// Whether the configured pools can run the rows. A site may serve only some recipes, so what
/// cannot run here is a warning.
FleetFit checkFleet(const Config& config, const Catalog& catalog, const Matrix& rows,
                    Problems& problems);

}  // namespace sweepd::cli
