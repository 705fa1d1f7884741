#pragma once

#include "cluster/protocol/spec.hpp"
#include "daemon/dispatch/assignment.hpp"
#include "daemon/policy/recipe_on_pool.hpp"

namespace sweepd {

/// Gives the spec the recipe's services, and the one step that runs its client.
void addCompiledRecipe(const Assignment& assignment, const Point& point, const RecipeOnPool& onPool,
                       Spec& spec);

/// Hands srtctl the whole recipe, since it cannot read a fragment.
void addRecipeForSrtctl(const Pool& pool, const BoundRecipe& recipe, Spec& spec);

/// The checkouts of srt-slurm that a job may take files from. A relative path starts at its
/// workspace.
Strings srtSlurmCheckouts(const Pool& pool);

}  // namespace sweepd
