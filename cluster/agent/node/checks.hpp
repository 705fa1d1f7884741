#pragma once

#include "cluster/process/files.hpp"
#include "cluster/protocol/spec.hpp"
#include "recipes/base/failure.hpp"

namespace sweepd::agent {

/// Free disk, required paths and idle GPUs. Nothing when the node passes.
std::optional<Failure> checkNode(const NodeChecks& checks, const fs::path& workspace,
                                 const Strings& devices);

std::optional<std::string> findModelCopy(const NodeChecks& checks);

}  // namespace sweepd::agent
