#pragma once

#include <variant>

#include "recipes/base/failure.hpp"
#include "recipes/base/phases.hpp"
#include "store/model/prerequisite.hpp"
#include "store/model/states.hpp"

namespace sweepd {

/// A job in which sweepd's agent starts the servers and the client.
struct Benchmark {};

/// A process on the login node that submits jobs of its own, under a leased name.
struct LauncherRun {
  std::string runnerName;
};

using Work = std::variant<Benchmark, LauncherRun, Prerequisite>;

/// The settings of a pool that can change a measurement.
struct Hardware {
  Json settings;
};

/// Why the daemon is ending an attempt. It is stored before the claim is revoked.
enum class StopReason {
  /// No point waits for it any more.
  Unwanted,
  /// It has not started, and its points are to be dispatched afresh.
  Withdrawn,
  /// Its job has gone without a verdict.
  Lost,
  /// Its job can never start.
  Impossible,
};

constexpr auto namesOf(StopReason /*tag*/) {
  using enum StopReason;
  return std::to_array<Named<StopReason>>({{Unwanted, "unwanted"},
                                           {Withdrawn, "withdrawn"},
                                           {Lost, "lost"},
                                           {Impossible, "impossible"}});
}

struct LaunchedJob {
  std::string id;
  std::optional<Time> startedAt;

  bool operator==(const LaunchedJob&) const = default;
};

/// Fixed when the attempt is dispatched.
struct AttemptSpec {
  std::string token;  ///< names its job and its folder
  SweepId sweep;
  TeamName team;
  Work work;
  std::string cluster;
  std::string pool;
  std::string sku;
  Hardware hardware;
  std::optional<std::string> revision;
  bool detached = false;  ///< its job is a process on the login node
  std::optional<std::string> probationNode;
  int64_t slots = 0;  ///< one for each point
  /// The time that its job asks for, where earlier runs allow less than the pool's `time-limit`.
  std::optional<Duration> shortTimeLimit;
  Time createdAt;
};

/// Starts the `waiting` of an attempt that cannot be judged for now.
inline constexpr std::string_view kFolderUnreadable = "its folder cannot be read: ";
/// Starts that of one whose server has not passed its probe.
inline constexpr std::string_view kServerNotReady = "it is not ready yet; the last probe of ";

struct AttemptStatus {
  AttemptState state = AttemptState::Submitting;
  std::optional<StopReason> stopReason;
  /// A job of it may exist, so it is polled and counts against its pool.
  bool live = true;
  int64_t gpus = 0;  ///< held, which on an exclusive pool is whole nodes
  std::optional<std::string> job;
  std::optional<std::string> waiting;  ///< why, mostly in the scheduler's words
  Strings nodes;
  std::optional<int> port;
  bool ready = false;
  std::vector<PhaseStart> phases;
  std::vector<LaunchedJob> launched;
  int64_t slotsCollected = 0;
  int64_t slotsValid = 0;
  std::optional<Failure> failure;
  GpuTime gpuTime{};
  std::optional<Time> submittedAt;
  std::optional<Time> startedAt;
  std::optional<Time> endedAt;
  /// After its failure, its job kept the allocation for `sweepd shell`.
  std::optional<Time> heldUntil;

  bool operator==(const AttemptStatus&) const = default;
};

struct AttemptFiles {
  /// Absent until they are copied to state-dir, and 0 once retention has deleted the copy.
  std::optional<int64_t> keptBytes;
  bool folderGone = false;
};

/// One job, with its folder on the cluster.
struct Attempt {
  AttemptId id;
  AttemptSpec spec;
  AttemptStatus status;
  AttemptFiles files;
  DamagedColumns damaged;

  [[nodiscard]] bool is(AttemptState state) const { return status.state == state; }
  [[nodiscard]] bool isPending() const {
    return is(AttemptState::Submitting) || is(AttemptState::Submitted);
  }
  [[nodiscard]] bool isConcluded() const { return status.endedAt.has_value(); }
  [[nodiscard]] bool hasAllResults() const { return status.slotsValid == spec.slots; }
  [[nodiscard]] bool isHeld() const {
    return status.live && status.heldUntil && !status.stopReason;
  }
  /// It has its GPUs, or has asked for them. A launcher's jobs may outlive its agent.
  [[nodiscard]] bool holdsGpus() const {
    return status.live && (!isConcluded() || launcher() != nullptr || status.heldUntil);
  }
  /// Null for any other work.
  [[nodiscard]] const Prerequisite* prerequisite() const {
    return std::get_if<Prerequisite>(&spec.work);
  }
  [[nodiscard]] bool isNodeCheck() const {
    return prerequisite() != nullptr && prerequisite()->kind() == Prerequisite::Kind::NodeCheck;
  }
  [[nodiscard]] const LauncherRun* launcher() const { return std::get_if<LauncherRun>(&spec.work); }
};

/// An attempt's place for one point, and that point's result.
struct Slot {
  AttemptId attempt;
  int64_t index = 0;

  bool operator==(const Slot&) const = default;
};

struct TimedPhase {
  std::string name;
  Time startedAt;
  Duration length{};
};

/// The last one lasts until `end`.
std::vector<TimedPhase> timePhases(const std::vector<PhaseStart>& phases, Time end);

}  // namespace sweepd
