#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"

namespace sweepd {

/// Keeps the lowest concurrency of each topology, in its own place. It gets an eval where any row
/// of its topology had one.
Matrix trimToLowest(Matrix matrix, Rules rules);

}  // namespace sweepd
