#pragma once

#include "recipes/launch/launch.hpp"

namespace sweepd {

/// One process of a service: a worker that spans two nodes has two.
struct Placement {
  std::string service;
  int64_t worker = 0;
  int64_t rank = 0;
  int64_t ranks = 1;
  int64_t node = 0;           ///< index into the allocation
  std::vector<int64_t> gpus;  ///< indices among the node's allocated GPUs
};

struct Layout {
  int64_t nodes = 1;
  int64_t gpusPerNode = 0;  ///< to ask for
  std::vector<Placement> placements;
};

/// Places a launch's services for one row. `statedNodes` is the recipe's own node count.
/// Throws InputError when the row cannot be laid on nodes of that size.
Layout layOut(const Row& row, const Launch& launch, int64_t gpusPerNode,
              std::optional<int64_t> statedNodes);

}  // namespace sweepd
