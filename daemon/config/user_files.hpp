#pragma once

#include <filesystem>
#include <string>

/// Files that a user names. Each function throws InputError for one that cannot be read.
namespace sweepd {

/// Reads a little past yaml::kMaxBytes, so that the parser can refuse a larger file by name.
std::string readUserFile(const std::filesystem::path& file);

/// Without the BOM and the line end that an editor adds.
std::string readSecret(const std::filesystem::path& file);

}  // namespace sweepd
