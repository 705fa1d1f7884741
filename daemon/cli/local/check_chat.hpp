#pragma once

#include "daemon/config/config.hpp"

namespace sweepd::cli {

/// What can be told without the network: the version of git, and who can read the secrets.
void checkChatSettings(const Config& config, Problems& problems);

/// Tries the credentials for GitHub and Slack, and changes nothing there.
void checkChatCredentials(const Config& config, Problems& problems);

}  // namespace sweepd::cli
