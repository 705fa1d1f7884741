#pragma once

#include "daemon/policy/evidence.hpp"
#include "daemon/state/transaction.hpp"

namespace sweepd {

/// Judges the attempt's first `slots` slots, as far as they are finished and not yet collected.
void collectResults(Transaction& transaction, Attempt& attempt, const Evidence& evidence,
                    int64_t slots);

}  // namespace sweepd
