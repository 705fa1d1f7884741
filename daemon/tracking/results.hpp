#pragma once

#include "daemon/state/daemon_state.hpp"
#include "daemon/tracking/polled_attempt.hpp"

namespace sweepd {

/// Judges the result files of each slot outside a transaction, since a large file takes seconds.
std::map<int64_t, Judgement> judgeAhead(DaemonState& state, const Attempt& attempt,
                                        const FolderSnapshot& folder);

/// Stores the verdicts on the attempt's first `slots` slots, as far as they are finished and not
/// yet collected.
void collectResults(Transaction& transaction, Attempt& attempt, const PolledAttempt& polled,
                    int64_t slots);

}  // namespace sweepd
