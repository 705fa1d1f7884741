#pragma once

#include "api/commands/context.hpp"

namespace sweepd {

/// Sends the oldest message that is due. False when there is none.
bool sendOutgoing(Context& context);

}  // namespace sweepd
