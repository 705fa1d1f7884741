#pragma once

#include <memory>

#include "daemon/cli/common/options.hpp"
#include "daemon/config/config.hpp"

/// Turns arguments into what they name.
namespace sweepd::cli {

/// The file that `--config` names, else the first default that exists.
OptionalText findConfigFile(const CommonOptions& options);

/// Throws InputError with every problem, and prints the warnings.
Config loadValidConfig(const CommonOptions& options);

/// Master configs by their paths. The project's root is the parent of their folder.
std::shared_ptr<Catalog> catalogOfFiles(const Strings& files, const OptionalText& runnersFile,
                                        const Strings& extraFields, Problems& problems);

/// The body of `POST /v1/sweeps`, with only what was given.
Json requestBodyOf(const SweepArguments& arguments);

}  // namespace sweepd::cli
