#pragma once

#include "cluster/site/messages.hpp"
#include "store/records.hpp"

namespace sweepd {

/// All that one poll showed of one attempt.
struct Evidence {
  bool listed = false;
  std::vector<Job> jobs;      ///< those that bear its token
  std::vector<Job> launched;  ///< those that its launcher submitted
  const Sighting* sighting = nullptr;
  bool wanted = false;
  bool settled = false;     ///< `settle-time` has passed with no active job and no new heartbeat
  bool revoked = false;     ///< and its folder was read again after that
  bool sameReason = false;  ///< Slurm gave the same reason for its wait at the poll before
};

struct Step {
  enum class Action { Wait, Submit, Revoke, Conclude, Release };
  Action action = Action::Wait;
  std::string ending;
  std::vector<Job> cancel;
};

/// The job that runs the attempt or may yet: the claimant, else the one recorded, else any that is
/// active.
const Job* ownJob(const Attempt& attempt, const Evidence& evidence);

/// The next step for a live attempt. Unknown is not dead: without a listing, nothing follows from
/// an absent job.
Step reconcile(const Attempt& attempt, const Evidence& evidence);

/// The failure of an attempt that ended without a verdict of its agent's. `fromLog` is what its log
/// says.
Failure explainLoss(const Attempt& attempt, const Evidence& evidence, const Failure& fromLog);
bool wasPreempted(const Failure& failure);
/// Slurm's reason says that a node which the job asks for by name is down, drained or reserved.
bool cannotHaveItsNode(const std::string& reason);

}  // namespace sweepd
