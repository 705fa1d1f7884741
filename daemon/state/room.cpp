#include "daemon/state/room.hpp"

#include "cluster/process/files.hpp"

namespace sweepd {
namespace {

struct Disk {
  int64_t free = 0;
  int64_t reserve = 0;
};

Disk diskOf(const Config& config) {
  constexpr uintmax_t kLargestReserve = 256 * kMebibyte;
  const auto space = fs::space(config.stateDir);
  return {.free = static_cast<int64_t>(space.available),
          .reserve = static_cast<int64_t>(std::min(space.capacity / 4, kLargestReserve))};
}

}  // namespace

void requireRoomForCopy(const Config& config, int64_t bytes) {
  const Disk disk = diskOf(config);
  if (bytes <= disk.free - disk.reserve) return;
  throw std::runtime_error(fmt::format(
      "state-dir has no room for {} bytes: {} are free, and {} are kept for the database", bytes,
      disk.free, disk.reserve));
}

std::optional<std::string> lackOfRoom(const Config& config) {
  const Disk disk = diskOf(config);
  if (disk.free >= disk.reserve / 8) return std::nullopt;
  return fmt::format("the disk of state-dir is full: {} bytes are free", disk.free);
}

}  // namespace sweepd
