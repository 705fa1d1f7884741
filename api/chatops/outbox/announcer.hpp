#pragma once

#include "api/commands/context.hpp"

namespace sweepd {

/// Turns new events into messages in the outbox. True when more events wait.
bool announceEvents(Context& context);

}  // namespace sweepd
