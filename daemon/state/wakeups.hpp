#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "recipes/base/time.hpp"

namespace sweepd {

/// Lets the daemon's threads rest until there is work, or until it stops.
class Wakeups {
 public:
  /// How many calls of `wake` a thread has seen.
  using Count = uint64_t;

  void wake();
  void stop();
  [[nodiscard]] bool isStopping() const;

  /// Returns early at a stop.
  void sleep(Duration duration);
  /// Also returns early, with true, at a wake later than `seen`.
  bool sleepUntilWoken(Duration duration, Count& seen);

 private:
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Count wakes_ = 0;
  bool isStopping_ = false;
};

}  // namespace sweepd
