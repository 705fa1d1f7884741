#include "daemon/host.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "api/http/tokens.hpp"

namespace sweepd {

Fd lockState(const Config& config) {
  std::error_code error;
  if (fs::create_directories(config.stateDir, error)) {
    fs::permissions(config.stateDir, fs::perms::owner_all, error);
  }
  Fd lock(open((config.stateDir / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock.valid()) {
    throw InputError("cannot use the state-dir " + config.stateDir.string() + ": " +
                     (error ? error.message() : std::strerror(errno)));
  }
  // A record lock, unlike flock, is not shared with a child between its fork and its exec.
  struct flock whole {
    .l_type = F_WRLCK
  };
  if (fcntl(lock.get(), F_SETLK, &whole) != 0) {
    throw InputError("another sweepd is already running on " + config.stateDir.string() +
                     ", and holds its lock");
  }
  fs::remove(config.stateDir / "url");
  return lock;
}

void ensureOperatorToken(Engine& engine) {
  const fs::path file = engine.config()->stateDir / "operator.token";
  engine.write([&](Ledger& ledger) {
    if (fs::exists(file) && store::hasOperator(ledger.db)) return;
    Token token{.name = "operator", .role = "operator", .createdAt = ledger.now};
    writeAtomically(file, createToken(ledger.db, token) + "\n");
    store::audit(ledger.db, {0, ledger.now, "sweepd", "create-token", "token operator", file});
  });
}

fs::path restoreDatabase(const Config& config, const fs::path& backup) {
  const Fd lock = lockState(config);
  if (!fs::is_regular_file(backup) || fs::file_size(backup) == 0) {
    throw InputError(backup.string() + " is not a backup");
  }
  const std::string current = databaseFile(config);
  const fs::path copy = current + ".restoring";
  fs::copy_file(backup, copy, fs::copy_options::overwrite_existing);
  try {
    Database checked(copy, Database::Access::Write);
    // Run ids are quoted in pull requests, and kept files are named by attempt, so neither may be
    // given out twice.
    checked.run(
        "UPDATE sqlite_sequence SET seq = seq + 100000 WHERE name IN ('sweeps', 'points', "
        "'attempts', 'events')");
  } catch (const StoreError& error) {
    fs::remove(copy);
    throw InputError(replaceAll(error.what(), copy.string(), backup.string()));
  }
  fs::path aside =
      fs::exists(current) ? config.stateDir / ("replaced-" + std::to_string(wallClockMs())) : "";
  if (!aside.empty()) fs::create_directory(aside);
  for (const fs::path file : {current, current + "-wal", current + "-shm"}) {
    if (fs::exists(file)) {
      aside.empty() ? void(fs::remove(file)) : fs::rename(file, aside / file.filename());
    }
  }
  fs::rename(copy, current);
  return aside;
}

std::string urlOf(const ApiSettings& api, int port) {
  std::string host = contains(api.address, ':') ? "[" + api.address + "]" : api.address;
  if (api.address == "0.0.0.0" || api.address == "::") host = "127.0.0.1";
  return (api.keyFile.empty() ? "http://" : "https://") + host + ":" + std::to_string(port);
}

void prepareProcess() {
  // Both are better met as failed writes.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 8192));
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void notifySystemd(const std::string& state) {
  const std::string path = currentEnvironment()["NOTIFY_SOCKET"];
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  std::ranges::copy(path, std::begin(address.sun_path));
  if (path[0] == '@') address.sun_path[0] = '\0';
  const Fd channel(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(channel.get(), state.data(), state.size(), 0, reinterpret_cast<const sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + path.size());
}

}  // namespace sweepd
