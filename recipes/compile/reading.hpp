#pragma once

#include "recipes/compile/recipe.hpp"

namespace sweepd::srt {

/// Takes a recipe in the shape of schema 2 that has no missing feature. Throws InputError.
Recipe readRecipe(Json recipe);

}  // namespace sweepd::srt
