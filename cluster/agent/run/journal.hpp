#pragma once

#include "cluster/protocol/folder.hpp"
#include "cluster/protocol/progress.hpp"

namespace sweepd::agent {

/// Keeps progress.json current, and ends with outcome.json. A passing fault of shared storage must
/// not end a healthy measurement, so only `close` throws.
class Journal {
 public:
  explicit Journal(AttemptFolder folder);

  Progress& progress() { return progress_; }
  void enter(const std::string& phase);
  [[nodiscard]] std::optional<std::string> phase() const;

  /// Writes when something has changed, or a heartbeat is due.
  void beat();
  /// Looks at the folder twice a second at most.
  bool isRevoked();
  void close();

 private:
  struct Milestones {
    size_t phases = 0;
    std::optional<int> port;
    int64_t slotsDone = 0;
    bool ready = false;

    bool operator==(const Milestones&) const = default;
  };

  AttemptFolder folder_;
  Progress progress_;
  Milestones written_;
  SteadyTime nextBeat_;
  SteadyTime nextLook_;
};

/// A line of the agent's own in the job's log.
void say(const std::string& text);

}  // namespace sweepd::agent
