#include "cluster/diagnose/announced_port.hpp"

#include <array>
#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

/// NCCL and torch.distributed name their sockets in neither way.
constexpr std::array<std::string_view, 3> kBeforeAddress{"http://", "--port ", "--port="};

}  // namespace

std::optional<int> announcedPort(std::string_view line) {
  for (const std::string_view phrase : kBeforeAddress) {
    const size_t start = line.find(phrase);
    if (start == std::string::npos) continue;
    std::string_view address = line.substr(start + phrase.size());
    address = address.substr(0, address.find_first_of(" /"));
    const int64_t port = leadingInteger(address.substr(address.rfind(':') + 1));
    if (port > 0 && port <= UINT16_MAX) return static_cast<int>(port);
  }
  return std::nullopt;
}

}  // namespace sweepd
