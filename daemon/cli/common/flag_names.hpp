#pragma once

#include "daemon/cli/common/options.hpp"

namespace sweepd::cli {

/// Puts a command's flags in place of the API's fields that a message names. `flags` are those of
/// the command, such as `--fail-fast` and `KEY`.
std::string withFlagNames(const std::string& message, const Strings& flags);

}  // namespace sweepd::cli
