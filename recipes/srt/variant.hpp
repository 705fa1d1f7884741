#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"

namespace sweepd {

/// The one variant of its `srt-recipe` that fits the row, with the row's values written in where
/// the recipe is a fragment. Nothing when there is no such file. Throws InputError when no variant
/// fits, or several do.
std::optional<Json> fittingVariant(const Catalog& catalog, const MatrixRow& entry,
                                   Problems& problems);

/// InferenceX's `recipe-fingerprint`.
std::string recipeFingerprint(const Catalog& catalog, const MatrixRow& entry, Rules rules);

}  // namespace sweepd
