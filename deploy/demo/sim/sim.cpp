#include "deploy/demo/sim/sim.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <thread>

#include "cluster/diagnose/patterns.hpp"

namespace sweepd::sim {

Options::Options(const Strings& arguments, const Strings& known) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string name = arguments[i].starts_with("--") ? arguments[i].substr(2) : "";
    if (std::ranges::count(known, name) == 0) {
      throw std::invalid_argument("unrecognized arguments: " + arguments[i]);
    }
    values_[name] =
        i + 1 < arguments.size() && !arguments[i + 1].starts_with("--") ? arguments[++i] : "";
  }
}

std::string Options::text(const std::string& name, const std::string& variable,
                          const std::string& fallback) const {
  if (has(name)) return values_.at(name);
  const std::string value = currentEnvironment()[variable];
  return value.empty() ? fallback : value;
}

double Options::number(const std::string& name, const std::string& variable,
                       double fallback) const {
  const std::string value = text(name, variable, std::to_string(fallback));
  char* end = nullptr;
  const double parsed = std::strtod(value.c_str(), &end);
  if (value.empty() || *end != '\0' || !(parsed >= 0 && parsed < 1e9)) {
    throw std::invalid_argument("argument --" + name + ": invalid number: " + value);
  }
  return parsed;
}

void pause(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

Fd openSocket(const std::string& host, int port, bool listening) {
  sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {}, {}};
  if (inet_pton(AF_INET, host == "localhost" ? "127.0.0.1" : host.c_str(), &address.sin_addr) !=
      1) {
    throw std::invalid_argument("not a numeric IPv4 address: " + host);
  }
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  const bool open =
      listening ? bind(fd.get(), generic, sizeof address) == 0 && listen(fd.get(), 4096) == 0
                : connect(fd.get(), generic, sizeof address) == 0;
  return open ? std::move(fd) : Fd();
}

Reply request(const std::string& host, int port, const std::string& path, const std::string& body,
              const std::function<void(const std::string&)>& onData) {
  const Fd connection = openSocket(host, port, false);
  Reply reply;
  const std::string head =
      "POST " + path + " HTTP/1.1\r\nHost: " + host +
      "\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: " +
      std::to_string(body.size());
  if (!connection.valid() || !writeAll(connection.get(), head + "\r\n\r\n" + body)) return reply;
  while (drain(connection.get(), reply.body, 1) && !reply.body.ends_with("\r\n0\r\n\r\n")) {
    if (onData) onData(reply.body);
  }
  if (onData) onData(reply.body);
  if (reply.body.starts_with("HTTP/1.")) {
    reply.status = static_cast<int>(std::strtol(reply.body.c_str() + 8, nullptr, 10));
  }
  reply.simulated =
      foldCase(reply.body.substr(0, reply.body.find("\r\n\r\n"))).find("x-sweepd-simulated") !=
      std::string::npos;
  return reply;
}

}  // namespace sweepd::sim
