#pragma once

#include "daemon/state/transaction.hpp"

namespace sweepd {

/// Cancels the sweeps that have spent their `max_gpu_hours`, and ends their holds.
void enforceBudgets(Transaction& transaction);

}  // namespace sweepd
