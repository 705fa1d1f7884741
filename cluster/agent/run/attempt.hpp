#pragma once

#include "cluster/protocol/folder.hpp"

namespace sweepd::agent {

/// The body of `sweepd-agent run`: claims the folder, runs its spec and records the outcome.
/// Returns 0 on success, and for a duplicate job, which starts nothing.
int runAttempt(const AttemptFolder& folder);

}  // namespace sweepd::agent
