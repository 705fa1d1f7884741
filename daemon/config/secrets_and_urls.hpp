#pragma once

#include "daemon/config/config.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {

/// The configuration remembers the file as a secret one.
std::string readSecretPath(Fields& fields, std::string_view key, Config& config);
/// The content of the file that the key names.
std::optional<std::string> readSecretAt(Fields& fields, std::string_view key, Config& config);

std::string readUrl(Fields& fields, std::string_view key, const std::string& fallback = "");
/// One to which paths are appended.
std::string readBaseUrl(Fields& fields, std::string_view key, const std::string& fallback = "");

}  // namespace sweepd
