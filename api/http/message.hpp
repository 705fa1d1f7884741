#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "api/commands/refusal.hpp"

/// Requests and responses as plain types, so that Beast stays in api/server.
namespace sweepd::http {

using Parameters = std::map<std::string, std::string>;

/// Empty when absent.
inline std::string valueOf(const Parameters& parameters, const std::string& name) {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

struct Request {
  std::string method;
  std::string target;
  Strings path;  ///< decoded segments
  Parameters query;
  Parameters headers;  ///< by lower-case name
  std::string body;
  std::string peer;

  [[nodiscard]] std::string header(const std::string& name) const { return valueOf(headers, name); }
};

/// Each has threads of its own, so that no kind of work can hold up another.
enum class Workload {
  Quick,
  /// It may wait for git or the store's writer, or read a whole sweep.
  Slow,
  /// It may wait for a work-dir, which can hang.
  ClusterFiles,
  /// Hundreds of clients may each be sent the same thousands of events.
  Events,
};

/// Gives a streamed body's next piece, an empty one when there is none yet, and nothing at its end.
using BodySource = std::function<std::optional<std::string>()>;

struct Response {
  Status status = Status::Ok;
  std::string type;
  std::string body;
  Parameters headers;
  BodySource stream;  ///< in place of `body`; it runs as the request's workload
  /// Of the stream, where that is known.
  std::optional<int64_t> streamLength;
};

Response json(const Json& body, Status status = Status::Ok);

/// An RFC 9457 problem.
Response problem(const Refusal& refusal);
/// The members that such a problem has beside the standard ones.
Json extensionsOf(const Refusal& refusal);

/// Nothing for a malformed form.
std::optional<Parameters> parseForm(const std::string& body);

}  // namespace sweepd::http
