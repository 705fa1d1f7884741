#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/row/row.hpp"

/// srt-slurm recipe files: bundles, variants, and what planning reads from them.
namespace sweepd {

struct Variant {
  std::string name;
  Json recipe;
};

/// The variants that `selector` picks from a recipe or bundle; an empty selector picks all but
/// `base`.
std::vector<Variant> selectVariants(const Json& file, const std::string& selector);

/// `path[:selector]` from the project's root, by `srt-recipe` or a `CONFIG_FILE` setting; empty for
/// none.
std::string recipeReference(const Json& row);
/// Every file whose content is part of the row's recipe.
Strings recipeFiles(const Row& row);

/// The nodes that InferenceX asks for on behalf of a multi-node row.
int64_t nodeCount(const Catalog& catalog, const Row& row);

/// The one variant that fits the row, with the row's values written in where the recipe is a
/// fragment. Nothing when the file is missing. Throws InputError when no variant fits, or several
/// do.
std::optional<Json> fittingVariant(const Catalog& catalog, const Row& row, Problems& problems);

std::string recipeFingerprint(const Catalog& catalog, const Row& row, Rules rules);

}  // namespace sweepd
