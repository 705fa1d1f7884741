#pragma once

#include <functional>
#include <optional>

#include "api/http/message.hpp"
#include "recipes/base/wire.hpp"

namespace sweepd::http {

struct Call {
  std::string method;
  std::string url;
  Strings headers;
  std::string body;
  std::optional<Duration> timeout = 30s;
  /// Takes a successful reply's body as it arrives.
  std::function<void(std::string_view)> sink;
  std::function<bool()> isAbandoned;
};

struct Reply {
  std::optional<int> status;  ///< absent when no whole reply came
  Parameters headers;         ///< by lower-case name
  std::string body;
  std::string error;

  [[nodiscard]] bool is(Status wanted) const { return status == codeOf(wanted); }
  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  [[nodiscard]] bool isServerError() const { return status >= 500; }
  /// `HTTP 403: its message`, or why no reply came.
  [[nodiscard]] std::string describe() const;
  /// Null for any other body.
  [[nodiscard]] Json json() const { return wire::parse<Json>(body).value_or(Json()); }
};

/// Through libcurl. It follows a few redirects, and sends `Authorization` to no other origin.
Reply send(const Call& call);

/// For one segment of a path, or one value of a query.
std::string escape(std::string_view text);

}  // namespace sweepd::http
