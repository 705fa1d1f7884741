#include "daemon/app/host.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <cstring>

#include <malloc.h>
#include "api/http/signing.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/transport/remote_site.hpp"
#include "store/changes/restore.hpp"

namespace sweepd {
namespace {

constexpr size_t kTokenRandomBytes = 8;
constexpr int kMemoryArenas = 8;
constexpr rlim_t kWantedDescriptors = 8192;

/// Gives the folder, unless there was no database.
std::optional<fs::path> moveDatabaseAside(const Config& config) {
  const std::string database = config.databaseFile();
  const std::array files{database, database + "-wal", database + "-shm"};
  if (!fs::exists(database)) {
    // SQLite would apply a stale log to the restored file.
    for (const auto& file : files) fs::remove(file);
    return std::nullopt;
  }
  const fs::path aside =
      config.stateDir / fmt::format("replaced-{}", wallClock().time_since_epoch().count());
  fs::create_directory(aside);
  for (const fs::path file : files) {
    if (fs::exists(file)) fs::rename(file, aside / file.filename());
  }
  return aside;
}

}  // namespace

Dependencies hostDependencies(Logger& logger) {
  return {.logger = logger,
          .wallClock = wallClock,
          .steadyClock = steadyClock,
          .randomText = [] { return randomHex(kTokenRandomBytes); },
          .connect = [](const Config& config, const Cluster& cluster) -> std::shared_ptr<Site> {
            return connectSite(accessTo(config, cluster));
          }};
}

SiteAccess accessTo(const Config& config, const Cluster& cluster) {
  return {.backend = cluster.backend->name(),
          .workDir = cluster.workDir,
          .shell = {.ssh = cluster.ssh,
                    .sshOptions = cluster.sshOptions,
                    .controlDir = config.stateDir / "ssh"},
          .revisions = config.revisionsDir(),
          .programs = programsFolder()};
}

fs::path programsFolder() { return ownExecutable().parent_path(); }

Fd lockStateDir(const Config& config) {
  std::error_code error;
  if (fs::create_directories(config.stateDir, error)) {
    fs::permissions(config.stateDir, fs::perms::owner_all, error);
  }
  Fd lock(
      open((config.stateDir / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!lock.valid()) {
    const std::string reason = error ? error.message() : std::strerror(errno);
    throw InputError("cannot use the state-dir " + config.stateDir.string() + ": " + reason);
  }

  // A record lock, unlike flock, is not shared with a child between its fork and its exec.
  struct flock wholeFile = {.l_type = F_WRLCK};
  if (fcntl(lock.get(), F_SETLK, &wholeFile) != 0) {
    throw InputError("another sweepd is already running on " + config.stateDir.string() +
                     ", and holds its lock");
  }
  fs::remove(config.urlFile());
  return lock;
}

Restored restoreDatabase(const Config& config, const fs::path& backup) {
  const Fd lock = lockStateDir(config);
  if (!fs::is_regular_file(backup) || fs::file_size(backup) == 0) {
    throw InputError(backup.string() + " is not a backup");
  }

  const fs::path copy = config.databaseFile().string() + ".restoring";
  fs::copy_file(backup, copy, fs::copy_options::overwrite_existing);
  try {
    prepareRestoredCopy(copy);
  } catch (const StoreError& error) {
    fs::remove(copy);
    throw InputError(replaceAll(error.what(), copy.string(), backup.string()));
  }
  Restored restored;
  try {
    if (fs::exists(config.databaseFile())) carryOverAttempts(copy, config.databaseFile());
  } catch (const std::runtime_error& error) {
    // Its damage may be the very reason for the restore.
    restored.readError = error.what();
  }
  restored.replacedFolder = moveDatabaseAside(config);
  fs::rename(copy, config.databaseFile());
  return restored;
}

std::string localUrlOf(const ApiSettings& api, int port) {
  std::string host = contains(api.address, ':') ? "[" + api.address + "]" : api.address;
  const bool isEveryAddress = api.address == "0.0.0.0" || api.address == "::";
  if (isEveryAddress) host = "127.0.0.1";
  return fmt::format("{}://{}:{}", api.tls ? "https" : "http", host, port);
}

void prepareProcess() {
  // Both are better met as failed writes.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);

  // By default each thread gets an arena, and each arena keeps the memory of its largest request.
  mallopt(M_ARENA_MAX, kMemoryArenas);

  rlimit descriptors{};
  if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0) return;
  descriptors.rlim_cur =
      std::max(descriptors.rlim_cur, std::min(descriptors.rlim_max, kWantedDescriptors));
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

void notifySystemd(const std::string& state) {
  const std::string path = currentEnvironment()["NOTIFY_SOCKET"];
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  std::ranges::copy(path, std::begin(address.sun_path));
  const bool isAbstract = path.starts_with('@');
  if (isAbstract) address.sun_path[0] = '\0';

  const Fd channel(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(channel.get(), state.data(), state.size(), 0, reinterpret_cast<const sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + path.size());
}

}  // namespace sweepd
