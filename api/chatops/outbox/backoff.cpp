#include "api/chatops/outbox/backoff.hpp"

#include <algorithm>

namespace sweepd {
namespace {

constexpr int64_t kMostDoublings = 20;
constexpr Duration kLongestBackoff = 10min;
constexpr int kRequestTimeout = 408;

std::optional<Duration> secondsInHeader(const http::Reply& reply, const std::string& name) {
  const int64_t seconds = parseInteger(http::valueOf(reply.headers, name)).value_or(0);
  if (seconds <= 0) return std::nullopt;
  return std::chrono::seconds(std::min<int64_t>(seconds, INT32_MAX));
}

}  // namespace

Duration backoffAfter(int64_t earlierTries) {
  const Duration doubled =
      1s * (int64_t{1} << std::clamp<int64_t>(earlierTries, 0, kMostDoublings));
  return std::min(doubled, kLongestBackoff);
}

std::optional<RetryAfter> retryAfter(const http::Reply& reply, int64_t earlierTries, Time now) {
  if (const auto pause = requestedPause(reply, earlierTries, now)) {
    return RetryAfter{*pause, *pause};
  }
  const Duration backoff = backoffAfter(earlierTries);
  // A server's error may be about this one message, which must not hold up the others for long.
  if (reply.isServerError()) return RetryAfter{backoff, std::min<Duration>(backoff / 2, 10s)};
  // A rejected token is usually replaced soon.
  const bool mayPass =
      !reply.status || reply.is(Status::Unauthorized) || reply.status == kRequestTimeout;
  if (mayPass) return RetryAfter{backoff, backoff};
  return std::nullopt;
}

std::optional<Duration> requestedPause(const http::Reply& reply, int64_t earlierTries, Time now) {
  if (const auto pause = secondsInHeader(reply, "retry-after")) {
    return std::min<Duration>(*pause, 24h);
  }
  if (http::valueOf(reply.headers, "x-ratelimit-remaining") == "0") {
    const Time resetAt(secondsInHeader(reply, "x-ratelimit-reset").value_or(0s));
    return std::clamp<Duration>(resetAt - now, 1s, 1h);
  }
  const bool isRateLimited = reply.is(Status::TooManyRequests) ||
                             (reply.is(Status::Forbidden) && mentions(reply.body, "rate limit"));
  if (isRateLimited) return std::max<Duration>(1min, backoffAfter(earlierTries));
  return std::nullopt;
}

}  // namespace sweepd
