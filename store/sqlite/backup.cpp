#include "store/sqlite/backup.hpp"

#include <fcntl.h>
#include <unistd.h>
#include "store/sqlite/writer.hpp"

namespace sweepd {
namespace {

bool syncPath(const std::filesystem::path& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool isSynced = fsync(fd) == 0;
  close(fd);
  return isSynced;
}

}  // namespace

void writeBackup(const std::filesystem::path& database, const std::filesystem::path& file) {
  const std::filesystem::path partial = file.string() + ".part";
  try {
    Database(database).backupTo(partial);
    if (!syncPath(partial) || !isSoundBackup(partial)) throw StoreError("the copy is not sound");
  } catch (const StoreError& error) {
    std::filesystem::remove(partial);
    throw std::runtime_error(
        fmt::format("cannot write the backup {}: {}", file.string(), error.what()));
  }
  std::filesystem::rename(partial, file);
  syncPath(file.parent_path());
}

bool isSoundBackup(const std::filesystem::path& file) {
  try {
    Database backup(file);
    return backup.scalar<int64_t>("PRAGMA application_id") == Writer::kApplicationId &&
           backup.scalar<std::string>("PRAGMA quick_check(1)") == "ok";
  } catch (const StoreError&) {
    return false;
  }
}

std::optional<int64_t> outdatedFormatOf(const std::filesystem::path& database) {
  try {
    const auto format = Database(database).scalar<int64_t>("PRAGMA user_version");
    if (format > 0 && format < Writer::currentFormat() && isSoundBackup(database)) return format;
  } catch (const StoreError&) {
    // It is absent, or the writer will say what is wrong with it.
  }
  return std::nullopt;
}

}  // namespace sweepd
