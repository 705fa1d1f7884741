#pragma once

#include "api/commands/context.hpp"
#include "api/http/web_socket.hpp"

namespace sweepd::slack {

/// Takes slash commands over a connection that sweepd opens itself.
class SocketMode {
 public:
  SocketMode(Context& context, http::OpenWebSocket open)
      : context_(context), open_(std::move(open)) {}

  /// Connects, or waits for one message and answers it. False when there is nothing to do for now.
  bool step();

 private:
  std::unique_ptr<http::WebSocket> connect(const SlackSettings& settings);
  void handle(const Json& message, const SlackSettings& settings);

  Context& context_;
  http::OpenWebSocket open_;
  std::unique_ptr<http::WebSocket> socket_;
  int64_t failures_ = 0;
  Time nextTryAt_;
};

}  // namespace sweepd::slack
