#pragma once

#include "cluster/process/files.hpp"
#include "cluster/protocol/spec.hpp"
#include "recipes/base/failure.hpp"

namespace sweepd::agent {

/// How the failure for a missing mount begins.
inline constexpr std::string_view kCannotMount = "cannot mount ";

/// Free disk, mounts, Python, required paths and idle GPUs. Nothing when the node passes.
std::optional<Failure> checkNode(const NodeChecks& checks, const fs::path& workspace,
                                 const Strings& devices);

/// One that cannot be made shows as a missing mount.
void makeCaches(const NodeChecks& checks);
bool isOnSharedStorage(const fs::path& path);
std::optional<std::string> findModelCopy(const NodeChecks& checks);

}  // namespace sweepd::agent
