#pragma once

#include "daemon/dispatch/fleet_snapshot.hpp"
#include "daemon/state/transaction.hpp"

namespace sweepd {

/// Takes back the jobs that wait for drained or down nodes, where another pool can run their arm or
/// they use up their team's limit.
void withdrawStrandedJobs(Transaction& transaction, const FleetSnapshot& fleet);

}  // namespace sweepd
