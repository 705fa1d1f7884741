#pragma once

#include "api/http/web_socket.hpp"

namespace sweepd::http {

/// libcurl makes the connection, with its proxy and TLS, and Beast speaks the protocol over it.
std::unique_ptr<WebSocket> openWebSocket(const WebSocketTarget& target);

}  // namespace sweepd::http
