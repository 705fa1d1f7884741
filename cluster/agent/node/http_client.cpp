#include "cluster/agent/node/http_client.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include "cluster/process/clock.hpp"
#include "cluster/process/files.hpp"

namespace sweepd::agent {
namespace {

constexpr size_t kMaxReplyBytes = 4 * kMebibyte;
constexpr std::string_view kLineEnd = "\r\n";

template <class Address>
std::optional<Fd> connectSocket(int family, const Address& address) {
  Fd connection(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval timeout{.tv_sec = 5};
  setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return std::nullopt;
  }
  return connection;
}

std::optional<Fd> connectTo(const Endpoint& endpoint) {
  const uint16_t port = htons(static_cast<uint16_t>(endpoint.port));
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = port};
  if (inet_pton(AF_INET, endpoint.address.c_str(), &v4.sin_addr) == 1) {
    return connectSocket(AF_INET, v4);
  }

  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = port};
  inet_pton(AF_INET6, endpoint.address.c_str(), &v6.sin6_addr);
  auto connection = connectSocket(AF_INET6, v6);
  // A wildcard IPv6 listener takes IPv4 too, also on a node without an IPv6 loopback.
  if (!connection && endpoint.address == "::1") return connectTo({"127.0.0.1", endpoint.port});
  return connection;
}

std::string requestText(const HttpRequest& request, int port) {
  const std::string head =
      fmt::format("{} HTTP/1.1\r\nHost: localhost:{}\r\nConnection: close\r\n", request.path, port);
  if (!request.jsonBody) return fmt::format("GET {}\r\n", head);
  return fmt::format("POST {}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}", head,
                     request.jsonBody->size(), *request.jsonBody);
}

/// Replaces the chunks with their content. False while the last one is still to come.
bool joinChunks(std::string& body) {
  const std::string chunks = std::exchange(body, "");
  size_t start = 0;
  while (true) {
    const size_t sizeEnd = chunks.find(kLineEnd, start);
    if (sizeEnd == std::string::npos) return false;
    const size_t size =
        std::min<size_t>(std::strtoull(&chunks[start], nullptr, 16), kMaxReplyBytes);
    if (size == 0) return true;
    body += chunks.substr(sizeEnd + kLineEnd.size(), size);
    start = sizeEnd + size + 2 * kLineEnd.size();
  }
}

/// False while more of the reply is to come.
bool parseReply(const std::string& bytes, HttpReply& reply) {
  constexpr std::string_view kVersion = "HTTP/1.1";
  constexpr std::string_view kHeadEnd = "\r\n\r\n";
  constexpr std::string_view kLength = "\ncontent-length:";
  const size_t headEnd = bytes.find(kHeadEnd);
  if (headEnd == std::string::npos || !bytes.starts_with("HTTP/")) return false;
  reply.status = static_cast<int>(std::strtol(&bytes[kVersion.size()], nullptr, 10));
  reply.headers = lowercase(bytes.substr(0, headEnd));
  reply.body = bytes.substr(headEnd + kHeadEnd.size());

  const size_t length = reply.headers.find(kLength);
  if (length != std::string::npos) {
    return reply.body.size() >= std::strtoull(&reply.headers[length + kLength.size()], nullptr, 10);
  }
  return mentions(reply.headers, "chunked") && joinChunks(reply.body);
}

}  // namespace

HttpReply sendRequest(const Endpoint& endpoint, const HttpRequest& request) {
  const auto connection = connectTo(endpoint);
  if (!connection || !writeAll(connection->get(), requestText(request, endpoint.port))) return {};
  setNonBlocking(connection->get());

  HttpReply reply;
  std::string bytes;
  const SteadyTime deadline = steadyClock() + request.timeout;
  while (steadyClock() < deadline && bytes.size() < kMaxReplyBytes) {
    pollfd readable{connection->get(), POLLIN, 0};
    poll(&readable, 1, 200);
    const Stream stream = readAvailable(connection->get(), bytes);
    if (parseReply(bytes, reply) || stream != Stream::Open) break;
  }
  return reply;
}

}  // namespace sweepd::agent
