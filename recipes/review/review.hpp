#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"
#include "recipes/launch/launch.hpp"

namespace sweepd {

/// Requires one fitting variant of the row's `srt-recipe`, and warns of a recipe file that the
/// repository lacks.
void reviewRecipeFiles(const Catalog& catalog, const MatrixRow& entry, Rules rules,
                       Problems& problems);

/// Finds what would fail silently: a `match` that no row can meet, and `inputs` that name no file.
void reviewLaunch(const Catalog& catalog, const Launch& launch, Problems& problems);

/// All that only shows once every recipe is expanded. Gives the rows of the recipes that do expand.
Matrix reviewCatalog(const Catalog& catalog, Rules rules, Problems& problems);

}  // namespace sweepd
