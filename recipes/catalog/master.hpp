#pragma once

#include "recipes/catalog/recipe.hpp"

namespace sweepd {

/// An entry of a master config that cannot be planned.
struct BrokenEntry {
  std::string key;
  yaml::NodePtr source;
  std::vector<Problem> errors;
};

struct MasterEntries {
  std::vector<Recipe> recipes;
  std::vector<BrokenEntry> broken;
};

/// The entries of one master config, in order. `problems` gets those of the broken ones too.
MasterEntries parseMaster(std::string_view text, const std::string& file,
                          const Strings& extraFields, Problems& problems);

}  // namespace sweepd
