#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "recipes/base/time.hpp"

namespace sweepd::http {

/// A client's connection. Its calls throw std::runtime_error once it is lost or has been silent for
/// too long.
class WebSocket {
 public:
  WebSocket() = default;
  WebSocket(const WebSocket&) = delete;
  WebSocket& operator=(const WebSocket&) = delete;
  virtual ~WebSocket() = default;

  /// Waits for a whole message, and answers pings meanwhile.
  virtual std::string receive() = 0;
  virtual void send(const std::string& text) = 0;
};

struct WebSocketTarget {
  std::string url;
  Duration longestSilence{};
  std::function<bool()> isAbandoned;
};

using OpenWebSocket = std::function<std::unique_ptr<WebSocket>(const WebSocketTarget&)>;

}  // namespace sweepd::http
