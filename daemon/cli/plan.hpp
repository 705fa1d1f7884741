#pragma once

#include "daemon/cli/commands.hpp"
#include "recipes/catalog/catalog.hpp"

namespace sweepd::cli {

/// Master configs by their paths. The project's root is the parent of their folder.
std::shared_ptr<Catalog> catalogOfFiles(const Strings& files, const std::string& runnerConfig,
                                        const Strings& extraFields, Problems& problems);

}  // namespace sweepd::cli
