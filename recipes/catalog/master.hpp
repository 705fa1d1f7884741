#pragma once

#include "recipes/catalog/recipe.hpp"

namespace sweepd {

/// The recipes of one master config, in order. Those with errors are reported and left out.
std::vector<Recipe> parseMaster(std::string_view text, const std::string& file,
                                const Strings& extraFields, Problems& problems);

}  // namespace sweepd
