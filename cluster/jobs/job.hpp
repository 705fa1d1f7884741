#pragma once

#include <optional>

#include "recipes/base/text.hpp"
#include "recipes/base/wire.hpp"

namespace sweepd {

/// Every job of ours is named by its attempt's token, which starts with this.
inline constexpr std::string_view kTokenPrefix = "sweepd-";

enum class JobState {
  Pending,
  /// Also every state that sweepd does not know, since unknown is not dead.
  Running,
  Completing,
  Completed,
  Failed,
  Cancelled,
  Preempted,
  TimedOut,
  NodeFailed,
  OutOfMemory,
};

constexpr auto namesOf(JobState /*tag*/) {
  using enum JobState;
  return std::to_array<Named<JobState>>({
      {Pending, "pending"},
      {Running, "running"},
      {Completing, "completing"},
      {Completed, "completed"},
      {Failed, "failed"},
      {Cancelled, "cancelled"},
      {Preempted, "preempted"},
      {TimedOut, "timed-out"},
      {NodeFailed, "node-failed"},
      {OutOfMemory, "out-of-memory"},
  });
}

/// A job as its system lists it.
struct Job {
  std::string id;
  std::string name;
  JobState state = JobState::Running;
  /// The system's own words, for messages.
  std::string stateText;
  std::string reason;
  /// What the reason means.
  bool canNeverStart = false;
  bool awaitsLargerPartition = false;  ///< which it may get back, as when nodes return
  bool namedNodeIsUnavailable = false;
  bool failedToLaunch = false;
  bool isAbandoned = false;  ///< its agent is gone, and other processes of it are not

  Strings nodes;
  int64_t nodeCount = 0;
  Time submittedAt;
  std::optional<Time> startedAt;
  std::string log;
  bool detached = false;  ///< a process on the login node

  [[nodiscard]] bool isPending() const { return state == JobState::Pending; }
  [[nodiscard]] bool hasEnded() const {
    return state != JobState::Pending && state != JobState::Running &&
           state != JobState::Completing;
  }

  /// A launcher's jobs are this user's, bear its runner's name, and came during its lease.
  [[nodiscard]] bool isFromLauncher(const std::string& runnerName, Time leasedAt = {}) const {
    const bool bearsName = name == runnerName || name == "inferencex-" + runnerName;
    // Slurm's times are whole seconds.
    return bearsName && submittedAt >= std::chrono::floor<std::chrono::seconds>(leasedAt);
  }

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("name", self.name);
    field("state", self.state);
    field("stateText", self.stateText);
    field("reason", self.reason);
    field("canNeverStart", self.canNeverStart);
    field("awaitsLargerPartition", self.awaitsLargerPartition);
    field("namedNodeIsUnavailable", self.namedNodeIsUnavailable);
    field("failedToLaunch", self.failedToLaunch);
    field("isAbandoned", self.isAbandoned);
    field("nodes", self.nodes);
    field("nodeCount", self.nodeCount);
    field("submittedAt", self.submittedAt);
    field("startedAt", self.startedAt);
    field("log", self.log);
    field("detached", self.detached);
  }
};

enum class SubmitResult {
  Accepted,
  /// The job may exist.
  Unknown,
  /// In words that sweepd does not know, such as a site's own. The job may exist.
  Refused,
  /// The job does not exist, and may be accepted another time.
  TryLater,
  /// The system will never accept this job.
  JobRejected,
  /// The system will accept no job of this pool until an operator acts.
  PoolRejected,
  /// The job does not exist, since neither the cluster nor the daemon has its revision's files.
  RevisionGone,
};

constexpr auto namesOf(SubmitResult /*tag*/) {
  using enum SubmitResult;
  return std::to_array<Named<SubmitResult>>({
      {Accepted, "accepted"},
      {Unknown, "unknown"},
      {Refused, "refused"},
      {TryLater, "try-later"},
      {JobRejected, "job-rejected"},
      {PoolRejected, "pool-rejected"},
      {RevisionGone, "revision-gone"},
  });
}

struct Receipt {
  SubmitResult result = SubmitResult::Unknown;
  std::optional<std::string> job;
  std::string error;

  static void fields(auto& self, auto&& field) {
    field("result", self.result);
    field("job", self.job);
    field("error", self.error);
  }
};

}  // namespace sweepd
