#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/srt/bundle.hpp"
#include "recipes/srt/reference.hpp"

namespace sweepd {

/// The one variant of the reference that fits the row. A fragment comes laid over its shared
/// blocks, with the row's values written in. Nothing when there is no such file. Throws InputError.
std::optional<Variant> boundVariant(const Catalog& catalog, const MatrixRow& entry,
                                    const RecipeReference& reference, Rules rules,
                                    Problems& problems);

/// Throws InputError unless a fragment's files exist, its selectors select something, and every
/// cluster that may run it has the `@fabric` facts that it asks for.
void checkReferences(const Catalog& catalog, const MatrixRow& entry, Rules rules);

/// The NAME of each value `@fabric.NAME`. Throws InputError for one that is part of a longer value.
std::set<std::string> fabricNamesIn(const Json& recipe);

/// What the planner takes from a row's recipe.
struct RecipeDigests {
  std::string fingerprint;  ///< InferenceX's `recipe-fingerprint`
  std::string engineEnvironment;
};

/// Throws InputError when the recipe does not bind.
RecipeDigests digestRecipe(const Catalog& catalog, const MatrixRow& entry, Rules rules);

}  // namespace sweepd
