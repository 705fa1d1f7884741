#include "daemon/state/wakeups.hpp"

#include <utility>

namespace sweepd {

void Wakeups::wake() {
  const std::scoped_lock lock(mutex_);
  ++wakes_;
  changed_.notify_all();
}

void Wakeups::stop() {
  const std::scoped_lock lock(mutex_);
  isStopping_ = true;
  changed_.notify_all();
}

bool Wakeups::isStopping() const {
  const std::scoped_lock lock(mutex_);
  return isStopping_;
}

void Wakeups::sleep(Duration duration) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, duration, [&] { return isStopping_; });
}

bool Wakeups::sleepUntilWoken(Duration duration, Count& seen) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, duration, [&] { return isStopping_ || seen != wakes_; });
  const bool wasWoken = seen != wakes_;
  seen = wakes_;
  return wasWoken;
}

}  // namespace sweepd
