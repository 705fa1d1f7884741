#pragma once

#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

/// Puts a command's flags in place of the API's fields that a message names.
std::string withFlagNames(const std::string& message, const TypedCommand& command);

}  // namespace sweepd::cli
