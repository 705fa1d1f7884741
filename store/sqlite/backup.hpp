#pragma once

#include <filesystem>
#include <optional>

namespace sweepd {

/// Copies a live database. `file` appears only once the copy is whole, verified and durable.
void writeBackup(const std::filesystem::path& database, const std::filesystem::path& file);
/// Reads all of it.
bool isSoundBackup(const std::filesystem::path& file);
/// The format of a database that opening would migrate.
std::optional<int64_t> outdatedFormatOf(const std::filesystem::path& database);

}  // namespace sweepd
