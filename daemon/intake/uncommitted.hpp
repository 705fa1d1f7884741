#pragma once

#include "daemon/git/repository.hpp"
#include "daemon/intake/admission.hpp"

namespace sweepd {

/// Names the files that the request reads from `commit`, and that differ in the working tree on top
/// of it. `draft` is null for a request that was refused.
std::optional<std::string> describeUncommitted(const Repository& repository,
                                               const std::string& commit,
                                               const SweepRequest& request, const Draft* draft);

}  // namespace sweepd
