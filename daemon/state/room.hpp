#pragma once

#include "daemon/config/config.hpp"

/// Keeps room for the database on the disk of state-dir.
namespace sweepd {

/// For kept files and backups. Throws when `bytes` more would take the room that is the database's.
void requireRoomForCopy(const Config& config, int64_t bytes);
/// Why no more work may be taken in, if that room is nearly used up too.
std::optional<std::string> lackOfRoom(const Config& config);

}  // namespace sweepd
