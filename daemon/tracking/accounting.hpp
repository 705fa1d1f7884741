#pragma once

#include "daemon/state/transaction.hpp"

/// Charges GPU time to sweeps, pools and teams.
namespace sweepd {

/// For a benchmark that has just been concluded.
void accountForRun(Transaction& transaction, const Attempt& attempt);
/// For a failed attempt whose job kept its allocation, and is found gone at `goneAt`.
void accountForHold(Transaction& transaction, Attempt& attempt, Time goneAt);

}  // namespace sweepd
