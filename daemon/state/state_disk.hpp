#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace sweepd {

using SpaceOf = std::function<std::filesystem::space_info(const std::filesystem::path&)>;

std::filesystem::space_info hostSpaceOf(const std::filesystem::path& folder);

/// Keeps room for the database on the disk of state-dir.
class StateDisk {
 public:
  explicit StateDisk(std::filesystem::path stateDir, SpaceOf spaceOf = hostSpaceOf)
      : stateDir_(std::move(stateDir)), spaceOf_(std::move(spaceOf)) {}

  /// For kept files and backups. Throws when `bytes` more would take the database's room.
  void requireRoomForCopy(int64_t bytes) const;
  /// Why no more work may be taken in, if that room is nearly used up too.
  [[nodiscard]] std::optional<std::string> lackOfRoom() const;

 private:
  std::filesystem::path stateDir_;
  SpaceOf spaceOf_;
};

}  // namespace sweepd
