#pragma once

#include "api/commands/context.hpp"

namespace sweepd {

/// Acts on the oldest stored delivery from GitHub or Slack. False when none is due.
bool processDelivery(Context& context);

}  // namespace sweepd
