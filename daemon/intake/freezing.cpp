#include "daemon/intake/freezing.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "cluster/process/files.hpp"

namespace sweepd {

bool isFrozen(const Config& config, const std::string& revision) {
  return fs::is_directory(config.revisionsDir() / revision);
}

void freeze(const Config& config, const StateDisk& disk, const Revision& revision) {
  if (const auto lack = disk.lackOfRoom()) throw std::runtime_error(*lack);
  if (isFrozen(config, revision.name())) return;
  const fs::path frozen = config.revisionsDir() / revision.name();
  const fs::path partial = frozen.string() + ".part";
  fs::remove_all(partial);
  fs::create_directories(partial);
  try {
    revision.copyTo(partial);
    // The sweep that names the copy is durable, so the copy must be too.
    const Fd folder(open(partial.c_str(), O_RDONLY | O_CLOEXEC));
    if (syncfs(folder.get()) != 0) throwErrno("cannot write " + partial.string());
    if (const auto lack = disk.lackOfRoom()) throw std::runtime_error(*lack);
    fs::rename(partial, frozen);
  } catch (...) {
    // git's failure on a full disk would pass for a fault of the request.
    const bool filledTheDisk = disk.lackOfRoom().has_value();
    std::error_code ignored;
    fs::remove_all(partial, ignored);
    if (filledTheDisk) {
      throw std::runtime_error("the disk of state-dir is too full for a copy of the revision");
    }
    throw;
  }
}

}  // namespace sweepd
