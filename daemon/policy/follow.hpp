#pragma once

#include "daemon/config/pool.hpp"
#include "daemon/policy/evidence.hpp"

namespace sweepd {

/// The attempt's status after one poll. `pool` is null when it is no longer configured.
AttemptStatus statusAfterPoll(const Attempt& attempt, const Evidence& evidence, const Pool* pool,
                              Time now);

/// The job asks by name for a node on probation, which is down, drained or reserved.
bool cannotHaveProbationNode(const Attempt& attempt, const Evidence& evidence);

/// When an attempt ended, by the cluster's clock.
Time endTimeOf(const Evidence& evidence, const Pool* pool, Time clusterNow);

/// For how long a concluded attempt held its GPUs.
Duration timeOnGpus(const Attempt& attempt);

}  // namespace sweepd
