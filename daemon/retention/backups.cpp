#include "daemon/retention/backups.hpp"

#include "store/queries/expiry.hpp"
#include "store/sqlite/backup.hpp"

namespace sweepd {
namespace {

/// They sort by time.
std::string backupNameAt(Time time) {
  return "sweepd-" + replaceAll(describeTime(time), ":", "") + ".db";
}

std::vector<fs::path> backupsNewestFirst(const Config& config) {
  std::vector<fs::path> backups;
  if (!fs::exists(config.backupsDir())) return backups;
  for (const auto& entry : fs::directory_iterator(config.backupsDir())) {
    const std::string name = entry.path().filename();
    const bool isLeftByCrash =
        name.ends_with(".part") && fs::file_time_type::clock::now() - entry.last_write_time() > 1h;
    if (isLeftByCrash) fs::remove(entry);
    if (globMatch("sweepd-*.db", name)) backups.push_back(entry);
  }
  std::ranges::sort(backups, std::greater());
  return backups;
}

bool isBackupDue(DaemonState& state, const Config& config) {
  const Duration interval = config.retention.backupInterval;
  const Time cutoff = state.now() - interval;
  const auto firstUse = state.read(store::firstAuditedAt);
  if (interval == Duration::zero() || !firstUse || *firstUse > cutoff) return false;
  return std::ranges::none_of(backupsNewestFirst(config), [&](const fs::path& backup) {
    return backup.filename() > backupNameAt(cutoff) && fs::file_size(backup) > 0;
  });
}

void expireBackups(const Config& config) {
  const auto backups = backupsNewestFirst(config);
  if (std::ssize(backups) <= config.retention.backups) return;
  int64_t sound = 0;
  for (const auto& backup : backups) {
    const bool isSurplus = sound == config.retention.backups;
    if (isSurplus || fs::file_size(backup) == 0) {
      fs::remove(backup);
    } else if (isSoundBackup(backup)) {
      ++sound;
    }
  }
}

}  // namespace

fs::path takeBackup(const Config& config, const StateDisk& disk, Time now) {
  disk.requireRoomForCopy(static_cast<int64_t>(fs::file_size(config.databaseFile())));
  fs::create_directories(config.backupsDir());
  fs::path file = config.backupsDir() / backupNameAt(now);
  writeBackup(config.databaseFile(), file);
  return file;
}

void backUpBeforeMigration(const Config& config, Time now, Logger& logger) {
  const auto format = outdatedFormatOf(config.databaseFile());
  if (!format) return;
  try {
    logger.info(fmt::format("the database of format {} is backed up before its migration", *format),
                {{"file", takeBackup(config, StateDisk(config.stateDir), now)}});
  } catch (const std::runtime_error& error) {
    throw InputError(std::string("the database needs a migration, and a backup must come first: ") +
                     error.what());
  }
}

void rotateBackups(DaemonState& state) {
  const auto config = state.config();
  expireBackups(*config);
  if (!isBackupDue(state, *config)) return;
  state.log().info("backup taken", {{"file", takeBackup(*config, state.disk(), state.now())}});
  expireBackups(*config);
}

}  // namespace sweepd
