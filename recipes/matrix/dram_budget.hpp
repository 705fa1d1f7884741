#pragma once

#include "recipes/catalog/catalog.hpp"

namespace sweepd {

/// A row's `total-cpu-dram-gb`: its GPUs' share of the memory that a node may give to offloading.
/// Throws InputError when runners.yaml does not tell.
int64_t dramBudgetGb(const Catalog& catalog, const Recipe& recipe, const Deployment& deployment);

}  // namespace sweepd
