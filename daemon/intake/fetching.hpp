#pragma once

#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// From the remote of the configured GitHub repository. Throws std::runtime_error.
void fetchFromGitHub(DaemonState& state, const Strings& refspecs);

/// Where a fetched branch is kept. The clone's own branches are never moved.
std::string fetchedRefOf(const std::string& branch);

/// The commit at which GitHub has the branch, unless the clone's own is ahead of that. Any other
/// ref is given back as it is, and so is every ref when GitHub is not configured.
std::string freshRef(DaemonState& state, const std::string& ref);

}  // namespace sweepd
