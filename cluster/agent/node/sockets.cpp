#include "cluster/agent/node/sockets.hpp"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <fstream>
#include <functional>

#include "cluster/process/files.hpp"

namespace sweepd::agent {
namespace {

/// In the network's byte order. An IPv4 address has only the first word.
using AddressWords = std::array<uint32_t, 4>;

/// The kernel's numbers for the states of TCP.
enum class TcpState { Established = 1, Listening = 10 };

std::string reachableAddress(int family, const AddressWords& address) {
  const bool isWildcard = address == AddressWords{};
  if (isWildcard) return family == AF_INET ? "127.0.0.1" : "::1";
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, address.data(), text.data(), text.size());
}

/// /proc writes each word of an address as a number in the host's byte order.
std::string addressInDigits(const std::string& digits) {
  constexpr size_t kDigitsPerWord = 8;
  AddressWords address{};
  for (size_t i = 0; i < digits.size() / kDigitsPerWord && i < address.size(); ++i) {
    address[i] = std::stoul(digits.substr(i * kDigitsPerWord, kDigitsPerWord), nullptr, 16);
  }
  return reachableAddress(digits.size() == kDigitsPerWord ? AF_INET : AF_INET6, address);
}

Listener parseListener(const std::string& line) {
  constexpr size_t kLocalAddress = 1;
  constexpr size_t kInode = 9;
  const Strings columns = words(line);
  const Strings addressAndPort = split(columns.at(kLocalAddress), ':');
  return {.endpoint = {addressInDigits(addressAndPort.at(0)),
                       std::stoi(addressAndPort.at(1), nullptr, 16)},
          .inode = std::stoull(columns.at(kInode))};
}

Listener listenerIn(nlmsghdr* message) {
  const auto* socket = static_cast<inet_diag_msg*>(NLMSG_DATA(message));
  const AddressWords address = std::to_array(socket->id.idiag_src);
  return {
      .endpoint = {reachableAddress(socket->idiag_family, address), ntohs(socket->id.idiag_sport)},
      .inode = socket->idiag_inode};
}

void addConnection(nlmsghdr* message, int port, Traffic& traffic) {
  auto* socket = static_cast<inet_diag_msg*>(NLMSG_DATA(message));
  if (ntohs(socket->id.idiag_sport) != port) return;
  ++traffic.connections;
  auto length = static_cast<int>(message->nlmsg_len - NLMSG_LENGTH(sizeof *socket));
  auto* attribute = reinterpret_cast<rtattr*>(socket + 1);
  for (; RTA_OK(attribute, length); attribute = RTA_NEXT(attribute, length)) {
    if (attribute->rta_type != INET_DIAG_INFO) continue;
    tcp_info info{};
    std::memcpy(&info, RTA_DATA(attribute), std::min<size_t>(sizeof info, RTA_PAYLOAD(attribute)));
    traffic.bytesSent += static_cast<int64_t>(info.tcpi_bytes_acked);
  }
}

bool requestSockets(const Fd& link, uint8_t family, TcpState state) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{};
  request.header.nlmsg_len = sizeof request;
  request.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  request.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
  request.body.sdiag_family = family;
  request.body.sdiag_protocol = IPPROTO_TCP;
  request.body.idiag_ext = 1U << (INET_DIAG_INFO - 1);
  request.body.idiag_states = 1U << static_cast<unsigned>(state);
  return send(link.get(), &request, sizeof request, 0) > 0;
}

using SocketVisitor = std::function<void(nlmsghdr*)>;

/// False where the kernel does not tell.
bool visitSockets(uint8_t family, TcpState state, const SocketVisitor& visit) {
  const Fd link(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (!requestSockets(link, family, state)) return false;
  alignas(nlmsghdr) std::array<char, 32768> buffer{};
  while (true) {
    auto length = recv(link.get(), buffer.data(), buffer.size(), 0);
    if (length <= 0) return false;
    auto* message = reinterpret_cast<nlmsghdr*>(buffer.data());
    for (; NLMSG_OK(message, length); message = NLMSG_NEXT(message, length)) {
      if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY) {
        const int error = *static_cast<int*>(NLMSG_DATA(message));
        return message->nlmsg_type == NLMSG_DONE && error == 0;
      }
      visit(message);
    }
  }
}

bool visitSockets(TcpState state, const SocketVisitor& visit) {
  return visitSockets(AF_INET, state, visit) && visitSockets(AF_INET6, state, visit);
}

}  // namespace

std::vector<Listener> tcpListeners() {
  std::vector<Listener> listeners;
  const bool isComplete = visitSockets(
      TcpState::Listening, [&](nlmsghdr* message) { listeners.push_back(listenerIn(message)); });
  return isComplete ? listeners : tcpListenersInProc();
}

std::vector<Listener> tcpListenersInProc() {
  constexpr auto kNoPeerAndListening = ":0000 0A ";
  std::vector<Listener> listeners;
  for (const auto* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line; std::getline(file, line);) {
      if (mentions(line, kNoPeerAndListening)) listeners.push_back(parseListener(line));
    }
  }
  return listeners;
}

Traffic trafficOn(int port) {
  Traffic traffic;
  visitSockets(TcpState::Established,
               [&](nlmsghdr* message) { addConnection(message, port, traffic); });
  return traffic;
}

}  // namespace sweepd::agent
