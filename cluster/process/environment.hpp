#pragma once

#include "cluster/process/files.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {

Environment currentEnvironment();
/// Drops what looks like a credential: a job gets only the secrets named for its cluster.
Environment withoutCredentials(Environment environment);

bool isOnPath(const std::string& program);
fs::path ownExecutable();
std::string shellQuote(std::string_view text);

}  // namespace sweepd
