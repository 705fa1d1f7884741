#pragma once

#include <optional>

#include "cluster/agent/node/sockets.hpp"
#include "recipes/base/time.hpp"

/// Just enough HTTP to probe a server on this node, so that the agent stays small and static.
namespace sweepd::agent {

struct HttpRequest {
  std::string path;
  std::optional<std::string> jsonBody;  ///< makes it a POST
  /// SGLang answers /health only after generating a token, which may take this long.
  Duration timeout = 30s;
};

struct HttpReply {
  std::optional<int> status;  ///< absent when nothing answers
  std::string headers;        ///< in lower case
  std::string body;

  [[nodiscard]] bool ok() const { return status == 200; }
};

HttpReply sendRequest(const Endpoint& endpoint, const HttpRequest& request);

}  // namespace sweepd::agent
