#pragma once

#include "daemon/state/transaction.hpp"

namespace sweepd {

/// Cancels the sweeps that have spent their `max_gpu_hours`.
void enforceBudgets(Transaction& transaction);

}  // namespace sweepd
