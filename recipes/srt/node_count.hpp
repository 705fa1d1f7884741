#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"

namespace sweepd {

/// The nodes that InferenceX asks for on behalf of a multi-node row. Throws InputError.
int64_t nodeCount(const Catalog& catalog, const MatrixRow& entry, Rules rules);

}  // namespace sweepd
