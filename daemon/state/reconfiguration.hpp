#pragma once

#include "daemon/state/transaction.hpp"

namespace sweepd {

/// Fits the stored records to the transaction's configuration, at a start and at a reload. Pools
/// that were renamed keep their holds, quarantines and jobs, and queued points get pools that fit.
void adoptPools(Transaction& transaction);

/// Throws InputError when the transaction's configuration would abandon jobs of `previous`.
void refuseToAbandonJobs(Transaction& transaction, const Config& previous);

/// Jobs that were submitted through the one can be followed through the other.
bool isSameSite(const Cluster& a, const Cluster& b);

}  // namespace sweepd
