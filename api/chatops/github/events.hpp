#pragma once

#include "api/commands/context.hpp"

namespace sweepd::github {

/// Acts on one stored webhook delivery. It is safe to repeat, and throws when that is worth a try.
void process(Context& context, const Delivery& delivery);

}  // namespace sweepd::github
