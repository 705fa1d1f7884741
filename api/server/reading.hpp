#pragma once

#include <optional>

#include "api/server/connection.hpp"

namespace sweepd::http {

/// It has neither a request nor a refusal when the client left, or stayed silent between requests.
struct Incoming {
  std::optional<Request> request;
  bool keepsAlive = false;
  std::optional<Refusal> refusal;
};

awaitable<Incoming> readRequest(Connection& connection, HttpLimits limits);

}  // namespace sweepd::http
