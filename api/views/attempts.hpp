#pragma once

#include "api/views/common.hpp"
#include "store/model/attempt.hpp"

namespace sweepd::views {

Json attempt(const Attempt& attempt, Time now);

/// What was handed to the cluster, from the stored submission. It never held a secret.
Json command(const Json& submission);

}  // namespace sweepd::views
