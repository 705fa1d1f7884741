#pragma once

#include "daemon/config/config.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {

/// `github`, `slack` and `webhooks`.
void readChatSettings(Fields& top, Config& config);

}  // namespace sweepd
