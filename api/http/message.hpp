#pragma once

#include <functional>
#include <map>
#include <optional>

#include "recipes/base/json.hpp"
#include "recipes/base/text.hpp"

/// Requests and responses as plain types, so that Beast stays in one file.
namespace sweepd::http {

using Parameters = std::map<std::string, std::string>;

struct Request {
  std::string method;
  std::string target;
  Strings path;  ///< decoded segments
  Parameters query;
  Parameters headers;  ///< by lower-case name
  std::string body;
  std::string peer;
};

/// Empty when absent.
inline std::string valueOf(const Parameters& parameters, const std::string& name) {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

struct Response {
  int status = 200;
  std::string type;
  std::string body;
  Parameters headers;
  /// Set for a streamed body: gives its next piece, an empty one when there is none yet, and
  /// nothing at its end.
  std::function<std::optional<std::string>()> more;
  /// `more` may wait for a cluster.
  bool slow = false;
};

Response json(const Json& body, int status = 200);
/// An RFC 9457 problem.
Response problem(int status, const std::string& detail, const Json& extra = Json::object());
/// Nothing for a malformed form.
std::optional<Parameters> parseForm(const std::string& body);

}  // namespace sweepd::http
