#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"

/// A fragment is a recipe without what its row decides. All of these throw InputError.
namespace sweepd {

/// Refuses a file that sets any such value, in any block, even to the right one.
void checkFragment(const Json& file, const MatrixRow& entry, Rules rules);

/// Writes the row's workers and their GPUs into the roles.
Json withWorkersOfRow(Json recipe, const Row& row);

/// Writes in the row's model, image, workload and the versions that setup scripts install.
Json withValuesOfRow(Json recipe, const MatrixRow& entry, Rules rules);

}  // namespace sweepd
