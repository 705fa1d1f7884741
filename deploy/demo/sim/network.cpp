#include "deploy/demo/sim/network.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "recipes/base/format.hpp"
#include "recipes/base/text.hpp"

namespace sweepd::sim {
namespace {

constexpr int kBacklog = 4096;
constexpr std::string_view kLastChunk = "\r\n0\r\n\r\n";

sockaddr_in socketAddressOf(const Address& address) {
  sockaddr_in parsed{.sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(address.port))};
  const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
  if (inet_pton(AF_INET, host.c_str(), &parsed.sin_addr) != 1) {
    throw std::invalid_argument("not a numeric IPv4 address: " + host);
  }
  return parsed;
}

Fd newSocket() {
  Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

}  // namespace

Fd listenOn(const Address& address) {
  const sockaddr_in own = socketAddressOf(address);
  Fd socket = newSocket();
  if (bind(socket.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0) return Fd();
  return listen(socket.get(), kBacklog) == 0 ? std::move(socket) : Fd();
}

bool receive(const Fd& connection, std::string& bytes) {
  return readAvailable(connection.get(), bytes, 1) == Stream::Open;
}

bool Reply::ok() const { return globMatch("HTTP/1.? 200*", bytes.substr(0, bytes.find('\r'))); }

bool Reply::isSimulated() const {
  return mentions(lowercase(bytes.substr(0, bytes.find(kEndOfHead))), "x-sweepd-simulated");
}

Reply post(const Address& address, const std::string& path, const std::string& body,
           const std::function<void(const std::string&)>& onData) {
  const sockaddr_in server = socketAddressOf(address);
  const Fd connection = newSocket();
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&server), sizeof server) != 0) {
    return {};
  }
  const std::string request = fmt::format(
      "POST {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n"
      "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      path, address.host, body.size(), body);
  if (!writeAll(connection.get(), request)) return {};

  Reply reply;
  while (!reply.bytes.ends_with(kLastChunk) && receive(connection, reply.bytes)) {
    if (onData) onData(reply.bytes);
  }
  return reply;
}

}  // namespace sweepd::sim
