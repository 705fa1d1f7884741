#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"
#include "recipes/compile/recipe.hpp"
#include "recipes/launch/launch.hpp"

/// Joins a row, its recipe and a launch.
namespace sweepd::srt {

struct LaunchChoice {
  /// The first of the list that takes the row; null when none does.
  const Launch* launch = nullptr;
  std::optional<BoundRecipe> recipe;
  /// Why a launch that compiles recipes passed the row on.
  std::set<std::string> missingFeatures;
};

/// Throws InputError for a recipe that is at fault itself.
LaunchChoice chooseLaunch(const std::vector<Launch>& launches, const Catalog& catalog,
                          const MatrixRow& entry, Rules rules);

/// With each `@fabric` value replaced: by the pool's fact, or else by the revision's. Throws
/// InputError.
Json withFabric(const BoundRecipe& recipe, const Environment& ofPool);

}  // namespace sweepd::srt
