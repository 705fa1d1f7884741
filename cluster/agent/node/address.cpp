#include "cluster/agent/node/address.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <array>
#include <memory>
#include "cluster/process/files.hpp"

namespace sweepd::agent {
namespace {

std::optional<std::string> ipOfInterface(const std::string& name) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throwErrno("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    const bool isIpv4 = each->ifa_addr != nullptr && each->ifa_addr->sa_family == AF_INET;
    if (!isIpv4 || name != each->ifa_name) continue;
    std::array<char, INET_ADDRSTRLEN> text{};
    return inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr,
                     text.data(), text.size());
  }
  return std::nullopt;
}

std::string interfaceOfDefaultRoute() {
  for (const auto& line : split(readKernelFile("/proc/net/route"), '\n')) {
    const Strings columns = words(line);
    if (columns.size() > 1 && columns[1] == "00000000") return columns[0];
  }
  return "";
}

}  // namespace

std::optional<std::string> findOwnIp(const std::string& networkInterface,
                                     const std::string& schedulersAddress) {
  if (!networkInterface.empty()) return ipOfInterface(networkInterface);
  in_addr parsed{};
  if (inet_pton(AF_INET, schedulersAddress.c_str(), &parsed) == 1) return schedulersAddress;
  return ipOfInterface(interfaceOfDefaultRoute());
}

}  // namespace sweepd::agent
