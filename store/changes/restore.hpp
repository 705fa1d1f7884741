#pragma once

#include <filesystem>

namespace sweepd {

/// Checks and migrates a copy of a backup, so that it can take the database's place. Throws
/// StoreError for one that cannot.
void prepareRestoredCopy(const std::filesystem::path& copy);

/// Gives the copy what `replaced` knows of later attempts at the copy's points: their results,
/// their cost and their running jobs. It also gets the other later attempts that are still to be
/// stopped or tidied. Throws std::runtime_error, and then changes nothing.
void carryOverAttempts(const std::filesystem::path& copy, const std::filesystem::path& replaced);

}  // namespace sweepd
