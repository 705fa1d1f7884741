#pragma once

#include <vector>

#include "cluster/site/messages.hpp"
#include "store/model/attempt.hpp"

namespace sweepd {

/// All that one poll showed of one attempt.
struct Evidence {
  /// The jobs could be listed. Otherwise nothing follows from a job's absence.
  bool isListed = false;
  std::vector<Job> jobs;      ///< those that bear its token
  std::vector<Job> launched;  ///< those that its launcher submitted
  FolderSnapshot folder;
  bool isWanted = false;
  /// `settle-time` has passed with no active job and no new heartbeat.
  bool isSettled = false;
  /// Its claim was revoked, and the folder was read after that.
  bool isRevoked = false;
  /// The scheduler gave the same reason for the job's wait at the poll before.
  bool reasonPersists = false;
  bool hasWaitedForPartition = false;
  bool isUnreadableForTooLong = false;

  [[nodiscard]] bool hasActiveJob() const;
  /// The agent ended by itself and said how.
  [[nodiscard]] bool hasVerdict() const { return folder.finished && !progress().interrupted; }
  /// An empty one before the agent's first heartbeat.
  [[nodiscard]] const Progress& progress() const;
  /// The job that runs the attempt or may yet: the claimant, else one that is active, else the one
  /// recorded. Null when none is listed.
  [[nodiscard]] const Job* ownJob(const Attempt& attempt) const;
};

}  // namespace sweepd
