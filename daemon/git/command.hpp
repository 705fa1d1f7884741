#pragma once

#include <string>

#include "cluster/process/child.hpp"

namespace sweepd::git {

/// Throws when git was killed, as at shutdown, since it then has said nothing about the request.
Finished run(const fs::path& repository, const Strings& arguments,
             const Environment& variables = {});
/// Throws InputError when git fails.
std::string outputOf(const fs::path& repository, const Strings& arguments,
                     const Environment& variables = {});

bool isRepository(const fs::path& path);
bool holdsCommit(const fs::path& repository, const std::string& commit);

}  // namespace sweepd::git
