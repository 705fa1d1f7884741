#pragma once

#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Gives the file. Throws, and leaves no file, when it fails.
fs::path takeBackup(const Config& config, const StateDisk& disk, Time now);
/// Takes one if opening the database would migrate it.
void backUpBeforeMigration(const Config& config, Time now, Logger& logger);
/// Takes one each `retention.backup-interval`, and deletes those past `retention.backups`.
void rotateBackups(DaemonState& state);

}  // namespace sweepd
