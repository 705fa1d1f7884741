#pragma once

#include "recipes/compile/compiled.hpp"
#include "recipes/row/row.hpp"

namespace sweepd::srt {

/// What the compiler must know of the nodes.
struct Site {
  int64_t gpusPerNode = 0;
  bool stagesModels = false;
};

/// The processes that run one row. Throws InputError when they cannot be laid on such nodes.
CompiledRecipe compile(const Recipe& recipe, const Row& row, const Site& site);

}  // namespace sweepd::srt
