#pragma once

#include <condition_variable>
#include <set>

#include "api/routes/route.hpp"

namespace sweepd {

const Routes& allRoutes();

/// Finds a request's route, checks its token, rate and Idempotency-Key, and turns errors into
/// problems.
class Router {
 public:
  explicit Router(Context& context) : context_(context) {}

  http::Response answer(const http::Request& request);
  static bool isSlow(const http::Request& request);

 private:
  http::Response dispatch(const http::Request& request, std::string& routeName);
  http::Response once(const Route& route, Exchange& exchange, const std::string& key);

  Context& context_;
  RateLimit rateLimit_;
  std::mutex mutex_;
  std::condition_variable keyFreed_;
  std::set<std::string> keysInFlight_;
};

}  // namespace sweepd
