#pragma once

#include <optional>

#include "api/metrics/metrics.hpp"
#include "daemon/policy/reconcile.hpp"
#include "daemon/state/transaction.hpp"
#include "recipes/results/judgement.hpp"

namespace sweepd {

/// One attempt, with all that a poll learnt of it.
struct PolledAttempt {
  Attempt attempt;  ///< as it was before the poll
  Evidence evidence;
  /// What its log says, once it is lost.
  std::optional<Failure> fromLog;
  Time clusterNow;
  std::map<int64_t, Judgement> judgements;  ///< by slot
};

/// Stores what the poll showed, and gives the step that is then due on the cluster.
Step recordPoll(Transaction& transaction, Metrics& metrics, PolledAttempt& polled);

}  // namespace sweepd
