#pragma once

#include <map>
#include <mutex>
#include <string>

#include "recipes/base/time.hpp"

namespace sweepd {

/// Counts each client's requests within the current second.
class RateLimit {
 public:
  bool admits(const std::string& client, int64_t perSecond, Time now) {
    const std::scoped_lock lock(mutex_);
    const Time second = std::chrono::floor<std::chrono::seconds>(now);
    if (second != second_) counts_.clear();
    second_ = second;
    return ++counts_[client] <= perSecond;
  }

 private:
  std::mutex mutex_;
  Time second_;
  std::map<std::string, int64_t> counts_;
};

}  // namespace sweepd
