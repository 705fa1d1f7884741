#pragma once

#include "daemon/policy/retry.hpp"
#include "daemon/state/transaction.hpp"

/// Applies the quarantine policy.
namespace sweepd {

/// Records how an attempt went on its nodes, and quarantines a node or pauses the pool where that
/// is due. Gives what the retry policy should know of it.
Circumstances judgeNodes(Transaction& transaction, const Attempt& attempt,
                         const std::optional<Failure>& failure);

/// Takes back an attempt whose node on probation the scheduler does not offer, and gives that node
/// its next and longer quarantine.
void giveUpProbation(Transaction& transaction, Attempt& attempt);

/// A scheduler refuses a job that excludes a node which it does not know, such as a retired one.
/// This stops sweepd from naming any but the `known` for the attempt's pool and points. True when
/// it had.
bool forgetUnknownNodes(Transaction& transaction, const Attempt& attempt, const Strings& known);

/// Until the time of one quarantine has passed, and takes back the jobs that have not started.
void pausePool(Transaction& transaction, const std::string& pool, const std::string& reason);

/// A node that passed returns, and one that did not stays out for longer.
void concludeNodeCheck(Transaction& transaction, const Attempt& attempt,
                       const std::optional<Failure>& failure);

}  // namespace sweepd
