#pragma once

#include "daemon/config/pool.hpp"
#include "recipes/compile/compile.hpp"
#include "recipes/launch/layout.hpp"

namespace sweepd {

struct RecipeOnPool {
  srt::Recipe recipe;
  srt::CompiledRecipe compiled;
};

/// Throws InputError when the pool cannot run the recipe.
RecipeOnPool compileOn(const Pool& pool, const BoundRecipe& bound, const Row& row);

/// Its nodes and GPUs alone, which is quicker. Throws InputError.
Layout recipeLayoutOn(const Pool& pool, const BoundRecipe& bound);

/// What would surprise someone who runs the recipe on this pool.
Strings doubtsOn(const Pool& pool, const BoundRecipe& bound, const Row& row);

/// Where the pool's nodes may hold the row's model, the best place first.
Strings modelCopiesOn(const Pool& pool, const Row& row);

}  // namespace sweepd
