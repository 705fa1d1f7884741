#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/launch/launch.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {

inline constexpr int kIdentityVersion = 1;

/// Path to content hash.
using Manifest = std::map<std::string, std::string>;

/// The files that a launch's results depend on, whatever the row.
Manifest launchInputs(const Catalog& catalog, const Launch& launch);
bool namesAnyFile(const Catalog& catalog, const std::string& pattern);

/// All that can change a measurement, by component. Hardware is left to the attempt, since a label
/// may be served by several pools. `inputs` is the digest of the launch's manifest, and `flags` is
/// what labels add to the environment.
Json pointIdentity(const Catalog& catalog, const Row& row, const Launch& launch,
                   const std::string& inputs, double acceptance, const Environment& flags);

/// The dotted paths at which two values differ.
Strings differingPaths(const Json& a, const Json& b);
Strings differingFiles(const Manifest& a, const Manifest& b);

}  // namespace sweepd
