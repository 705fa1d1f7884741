#pragma once

#include <optional>

#include "recipes/base/time.hpp"

namespace sweepd {

/// Jobs of a few seconds would lose much of their time to `poll-interval`. That matters once no job
/// waits in the scheduler, since the GPUs then idle until a poll.
class QuickPolls {
 public:
  void noteEndedJob(Duration length, SteadyTime now) {
    gap_ = length / 10;
    // Its like have ended by then, and a longer job must not be polled this often.
    until_ = now + 2 * length;
  }
  void noteWaitingJobs(bool anyWaits) { anyJobWaits_ = anyWaits; }

  /// Absent while `poll-interval` will do.
  [[nodiscard]] std::optional<Duration> gapAt(SteadyTime now) const {
    if (anyJobWaits_ || now >= until_) return std::nullopt;
    return gap_;
  }

 private:
  Duration gap_{};
  SteadyTime until_;
  bool anyJobWaits_ = false;
};

}  // namespace sweepd
