#include "cluster/agent/node/leases.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "cluster/agent/node/sockets.hpp"

namespace sweepd::agent {
namespace {

enum class TimeWait { Avoided, Accepted };

std::optional<Fd> takeLease(const std::string& name) {
  Fd lease(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (!lease.valid()) throwErrno("cannot lease " + name);
  sockaddr_un address{AF_UNIX, {}};
  ("sweepd/" + name).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  if (bind(lease.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return std::nullopt;
  }
  return lease;
}

bool canBind(int port, TimeWait timeWait) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int reuse = timeWait == TimeWait::Accepted ? 1 : 0;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {INADDR_ANY}, {}};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

std::optional<PortLease> leaseAdjacent(PortRange range, int count, const std::set<int>& taken,
                                       TimeWait timeWait) {
  std::vector<Fd> held;
  for (int port = range.first; port <= range.last; ++port) {
    auto lease = taken.contains(port) ? std::nullopt : takeLease(fmt::format("port/{}", port));
    if (!lease || !canBind(port, timeWait)) {
      held.clear();
      continue;
    }
    held.push_back(std::move(*lease));
    if (std::ssize(held) == count) return PortLease{port - count + 1, std::move(held)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<PortLease> leasePorts(PortRange range, int count, const std::set<int>& avoid) {
  std::set<int> taken = avoid;
  for (const auto& listener : tcpListeners()) taken.insert(listener.endpoint.port);
  if (auto lease = leaseAdjacent(range, count, taken, TimeWait::Avoided)) return lease;
  // A port in TIME_WAIT is second choice: only a server that sets SO_REUSEADDR can bind it.
  return leaseAdjacent(range, count, taken, TimeWait::Accepted);
}

HeldPorts holdPorts(const std::set<int>& ports, const std::string& token) {
  std::set<int> listening;
  for (const auto& listener : tcpListeners()) listening.insert(listener.endpoint.port);
  HeldPorts result;
  for (const int port : ports) {
    auto ofAttempt = takeLease(fmt::format("port/{}/{}", port, token));
    if (!ofAttempt) continue;
    auto lease = takeLease(fmt::format("port/{}", port));
    if (!lease || listening.contains(port) || !canBind(port, TimeWait::Avoided)) {
      result.refused.insert(port);
      continue;
    }
    result.held.push_back(std::move(*ofAttempt));
    result.held.push_back(std::move(*lease));
  }
  return result;
}

std::optional<DeviceLease> leaseDevices(const std::string& pool, const Strings& devices,
                                        size_t count) {
  DeviceLease lease;
  for (const auto& device : devices) {
    if (lease.devices.size() == count) break;
    if (auto held = takeLease(fmt::format("gpu/{}/{}", pool, device))) {
      lease.held.push_back(std::move(*held));
      lease.devices.push_back(device);
    }
  }
  if (lease.devices.size() < count) return std::nullopt;
  return lease;
}

}  // namespace sweepd::agent
