#pragma once

#include "recipes/base/text.hpp"

namespace sweepd::agent {

/// The body of `sweepd-agent worker`. messages.hpp says what a worker is.
int runWorker();

/// `sweepd-agent shell`: becomes `command`, or else an interactive bash, in the setting of the
/// order in that file.
[[noreturn]] void becomeShell(const std::string& orderFile, const Strings& command);

}  // namespace sweepd::agent
