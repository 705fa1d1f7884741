#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace sweepd {

/// Serves in the order of asking, so a thread that writes batch after batch lets others in between.
class FairMutex {
 public:
  void lock() {
    std::unique_lock guard(mutex_);
    const uint64_t ticket = nextTicket_++;
    advanced_.wait(guard, [&] { return served_ == ticket; });
  }

  void unlock() {
    const std::scoped_lock guard(mutex_);
    ++served_;
    advanced_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable advanced_;
  uint64_t nextTicket_ = 0;
  uint64_t served_ = 0;
};

}  // namespace sweepd
