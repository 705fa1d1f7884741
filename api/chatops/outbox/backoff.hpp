#pragma once

#include <optional>

#include "api/http/client.hpp"

/// When a message or a delivery is tried again. Pure.
namespace sweepd {

inline constexpr Duration kGiveUpAfter = Days(3);

Duration backoffAfter(int64_t earlierTries);

/// How long the target has asked to be left alone.
std::optional<Duration> requestedPause(const http::Reply& reply, int64_t earlierTries, Time now);

struct RetryAfter {
  Duration message{};
  /// For the target's other messages.
  Duration target{};
};

/// For a reply that is no success. Nothing when another try cannot help.
std::optional<RetryAfter> retryAfter(const http::Reply& reply, int64_t earlierTries, Time now);

}  // namespace sweepd
