#include "daemon/state/state_disk.hpp"

#include <fmt/format.h>

#include "cluster/process/files.hpp"

namespace sweepd {
namespace {

struct DiskRoom {
  int64_t free = 0;
  int64_t reserve = 0;
};

DiskRoom roomIn(const fs::space_info& space) {
  constexpr uintmax_t kLargestReserve = 256 * kMebibyte;
  return {.free = static_cast<int64_t>(space.available),
          .reserve = static_cast<int64_t>(std::min(space.capacity / 4, kLargestReserve))};
}

}  // namespace

fs::space_info hostSpaceOf(const fs::path& folder) { return fs::space(folder); }

void StateDisk::requireRoomForCopy(int64_t bytes) const {
  const DiskRoom room = roomIn(spaceOf_(stateDir_));
  if (bytes <= room.free - room.reserve) return;
  throw std::runtime_error(fmt::format(
      "state-dir has no room for {} bytes: {} are free, and {} are kept for the database", bytes,
      room.free, room.reserve));
}

std::optional<std::string> StateDisk::lackOfRoom() const {
  const DiskRoom room = roomIn(spaceOf_(stateDir_));
  if (room.free >= room.reserve / 8) return std::nullopt;
  return fmt::format("the disk of state-dir is full: {} bytes are free", room.free);
}

}  // namespace sweepd
