#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

#include "api/routes/route.hpp"

namespace sweepd {

/// Gives a request that repeats an Idempotency-Key the reply that the first one got.
class IdempotentReplies {
 public:
  http::Response answerOnce(const Route& route, Exchange& exchange, const std::string& clientKey);

 private:
  /// While it exists, another request with its key waits.
  class Turn {
   public:
    Turn(IdempotentReplies& owner, std::string key);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    IdempotentReplies& owner_;
    std::string key_;
  };

  std::mutex mutex_;
  std::condition_variable keyFreed_;
  std::set<std::string> keysInUse_;
};

}  // namespace sweepd
