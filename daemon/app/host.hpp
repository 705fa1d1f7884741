#pragma once

#include <optional>
#include <string>

#include "cluster/transport/staging.hpp"
#include "daemon/state/daemon_state.hpp"

/// What the daemon arranges with the host that it runs on.
namespace sweepd {

/// The real clocks and clusters.
Dependencies hostDependencies(Logger& logger);
SiteAccess accessTo(const Config& config, const Cluster& cluster);
/// Where the agents and `sweepd-sim` are: beside this program.
fs::path programsFolder();

/// Creates state-dir, and holds it for as long as the descriptor is open. Throws InputError when
/// another daemon does.
Fd lockStateDir(const Config& config);

struct Restored {
  /// It holds the database that was replaced.
  std::optional<fs::path> replacedFolder;
  /// Why that database's later attempts were not carried over.
  std::optional<std::string> readError;
};

/// Puts a checked copy of the backup in place.
Restored restoreDatabase(const Config& config, const fs::path& backup);

/// Where a program on this host reaches the daemon.
std::string localUrlOf(const ApiSettings& api, int port);

/// Sets the signals and limits that a server needs.
void prepareProcess();
void notifySystemd(const std::string& state);

}  // namespace sweepd
