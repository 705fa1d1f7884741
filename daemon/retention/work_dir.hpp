#pragma once

#include <map>

#include "daemon/state/daemon_state.hpp"

namespace sweepd {

/// Frees one cluster's work-dir. It does not wait for polls to succeed, since a full disk may be
/// what makes them fail.
class WorkDirKeeper {
 public:
  WorkDirKeeper(DaemonState& state, std::string cluster)
      : state_(state), cluster_(std::move(cluster)) {}

  /// Copies the files of ended attempts to state-dir, and discards the folders that nobody will
  /// look into.
  void tidy();
  /// Discards old workspaces, revisions and agents.
  void expire();

 private:
  struct Backoff {
    Duration delay{};
    SteadyTime until;
  };

  /// One folder's trouble holds up no other, and is tried again after a growing delay.
  void tryUnlessBackingOff(AttemptId attempt, const std::function<void()>& step);
  void keepFiles(const Attempt& attempt);
  /// Leaves no part of a copy that fails.
  void copyWhole(const Attempt& attempt, const std::vector<FileEntry>& files, const Config& config);
  void discardFolder(const Attempt& attempt);

  DaemonState& state_;
  std::string cluster_;
  std::map<AttemptId, Backoff> backoffs_;
};

}  // namespace sweepd
