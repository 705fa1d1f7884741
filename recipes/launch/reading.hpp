#pragma once

#include "recipes/launch/launch.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {

/// Reads and checks the `launches` list of `parent`. `presets` maps names to the launches that
/// `preset:` starts from.
std::vector<Launch> readLaunches(Fields& parent, const yaml::NodePtr& presets);

/// The launch of one point, whose `definition` holds its recipe.
Launch withRecipe(Launch launch, BoundRecipe recipe);

/// Reads the `definition` that a sweep stored. It passed the rules of the release that stored it,
/// so today's are not applied. Throws InputError only when it cannot be understood.
Launch readStoredLaunch(const Json& definition);

}  // namespace sweepd
