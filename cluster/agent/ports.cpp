#include "cluster/agent/ports.hpp"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>

namespace sweepd {
namespace {

bool canBind(int port, int reuse) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {INADDR_ANY}, {}};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

/// /proc writes an address as 32-bit words in the host's byte order.
std::string reachableAddress(const std::string& digits) {
  std::array<uint32_t, 4> words{};
  for (size_t i = 0; i < digits.size() / 8 && i < words.size(); ++i) {
    words[i] = std::stoul(digits.substr(i * 8, 8), nullptr, 16);
  }
  if (words == std::array<uint32_t, 4>{}) return digits.size() == 8 ? "127.0.0.1" : "::1";
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(digits.size() == 8 ? AF_INET : AF_INET6, words.data(), text.data(), text.size());
}

void addTraffic(nlmsghdr* message, int port, Traffic& traffic) {
  auto* socket = static_cast<inet_diag_msg*>(NLMSG_DATA(message));
  if (ntohs(socket->id.idiag_sport) != port) return;
  ++traffic.connections;
  auto length = static_cast<int>(message->nlmsg_len - NLMSG_LENGTH(sizeof *socket));
  for (auto* attribute = reinterpret_cast<rtattr*>(socket + 1); RTA_OK(attribute, length);
       attribute = RTA_NEXT(attribute, length)) {
    if (attribute->rta_type != INET_DIAG_INFO) continue;
    tcp_info info{};
    std::memcpy(&info, RTA_DATA(attribute), std::min<size_t>(sizeof info, RTA_PAYLOAD(attribute)));
    traffic.bytesSent += static_cast<int64_t>(info.tcpi_bytes_acked);
  }
}

}  // namespace

Fd takeLease(const std::string& name) {
  Fd lease(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX, {}};
  ("sweepd/" + name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return bind(lease.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0
             ? std::move(lease)
             : Fd();
}

PortLease leasePorts(int first, int last, int count, const std::set<int>& avoid) {
  std::set<int> taken = avoid;
  for (const auto& listener : tcpListeners()) taken.insert(listener.port);
  // A port in TIME_WAIT is second choice: only a server that sets SO_REUSEADDR can bind it.
  for (const int reuse : {0, 1}) {
    std::vector<Fd> run;
    for (int port = first; port <= last; ++port) {
      Fd lease = taken.contains(port) ? Fd() : takeLease("port/" + std::to_string(port));
      if (!lease.valid() || !canBind(port, reuse)) {
        run.clear();
        continue;
      }
      run.push_back(std::move(lease));
      if (std::ssize(run) == count) return {port - count + 1, std::move(run)};
    }
  }
  return {};
}

std::vector<Listener> tcpListeners() {
  std::vector<Listener> listeners;
  for (const auto* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line; std::getline(file, line);) {
      if (line.find(":0000 0A ") == std::string::npos) continue;
      std::istringstream row(line);
      std::array<std::string, 10> columns;
      for (auto& column : columns) row >> column;
      const size_t colon = columns[1].find(':');
      listeners.push_back({std::stoi(columns[1].substr(colon + 1), nullptr, 16),
                           std::stoull(columns[9]), reachableAddress(columns[1].substr(0, colon))});
    }
  }
  return listeners;
}

Traffic trafficOn(int port) {
  constexpr unsigned kEstablished = 1U << 1U;
  Traffic traffic;
  for (const uint8_t family : {AF_INET, AF_INET6}) {
    const Fd link(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    struct {
      nlmsghdr header;
      inet_diag_req_v2 body;
    } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0},
              {family, IPPROTO_TCP, 1U << (INET_DIAG_INFO - 1), 0, kEstablished, {}}};
    bool more = send(link.get(), &request, sizeof request, 0) > 0;
    alignas(nlmsghdr) std::array<char, 32768> buffer{};
    while (more) {
      auto length = recv(link.get(), buffer.data(), buffer.size(), 0);
      more = length > 0;
      for (auto* message = reinterpret_cast<nlmsghdr*>(buffer.data());
           more && NLMSG_OK(message, length); message = NLMSG_NEXT(message, length)) {
        more = message->nlmsg_type == SOCK_DIAG_BY_FAMILY;
        if (more) addTraffic(message, port, traffic);
      }
    }
  }
  return traffic;
}

}  // namespace sweepd
