#pragma once

#include <functional>
#include "recipes/catalog/recipe.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {

/// A row with the entry that it was expanded from. It points into its Catalog, which must outlive
/// it.
struct MatrixRow {
  const Recipe* recipe = nullptr;
  const Deployment* deployment = nullptr;
  Row row;
  /// What its recipe sets for the engines, where the rules pick evals by that.
  std::string engineEnvironment;
};

using Matrix = std::vector<MatrixRow>;
/// Takes a matrix piece by piece, so that a large one is never in memory whole.
using MatrixSink = std::function<void(Matrix)>;

}  // namespace sweepd
