#pragma once

#include <filesystem>
#include <string_view>

#include "daemon/config/config.hpp"

namespace sweepd {

/// Reports every problem. Relative paths start at the folder of `file`.
Config parseConfig(std::string_view text, const std::filesystem::path& file, Problems& problems);
Config loadConfig(const std::filesystem::path& file, Problems& problems);

/// The launches that `preset:` names.
const yaml::NodePtr& presets();

}  // namespace sweepd
