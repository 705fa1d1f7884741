#pragma once

#include "api/http/rate_limit.hpp"
#include "api/routes/idempotency.hpp"

namespace sweepd {

const Routes& allRoutes();

/// Finds a request's route, checks its token and rate, and turns errors into problems.
class Router {
 public:
  Router(Context& context, Metrics& metrics) : context_(context), metrics_(metrics) {}

  http::Response answer(const http::Request& request);
  static http::Workload workloadOf(const http::Request& request);

 private:
  struct Lookup;

  static Lookup lookUp(const http::Request& request);
  http::Response handle(const http::Request& request, Lookup lookup);
  /// Nothing where no role is needed.
  std::optional<Token> admit(const http::Request& request, std::optional<Role> needed);

  Context& context_;
  Metrics& metrics_;
  RateLimit rateLimit_;
  IdempotentReplies replies_;
};

}  // namespace sweepd
