#pragma once

#include "cluster/protocol/folder.hpp"

namespace sweepd {

/// Keeps progress.json current, and ends with outcome.json.
class Journal {
 public:
  explicit Journal(AttemptFolder folder);

  Progress& progress() { return progress_; }
  void enter(const std::string& phase);
  [[nodiscard]] std::string phase() const {
    return progress_.phases.empty() ? "" : progress_.phases.back().name;
  }
  /// Writes when something changed or a heartbeat is due. False once the claim is revoked.
  bool beat();
  void close();

 private:
  AttemptFolder folder_;
  Progress progress_;
  std::string written_;
  int64_t nextBeat_ = 0;
  int64_t nextLook_ = 0;
};

/// A line of the agent's own in the job's log.
void say(const std::string& text);

}  // namespace sweepd
