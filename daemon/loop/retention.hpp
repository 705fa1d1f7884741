#pragma once

#include "daemon/loop/engine.hpp"

namespace sweepd {

/// Copies the files of a cluster's ended attempts to state-dir, and removes the folders that nobody
/// will look into.
void keepFiles(Engine& engine, const std::string& cluster);
/// Removes old workspaces, revisions and agents from a cluster's work-dir.
void expireOnCluster(Engine& engine, const std::string& cluster);
/// Removes old logs, sweeps, backups and frozen revisions from state-dir. No sweep may be taken in
/// meanwhile.
void expireState(Engine& engine);

}  // namespace sweepd
