#include "cluster/process/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

namespace sweepd {
namespace {

struct stat statusOf(int fd) {
  struct stat status {};
  if (fstat(fd, &status) != 0) throwErrno("cannot read the status of a file");
  return status;
}

}  // namespace

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

void throwErrno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

bool meansAbsent(int error) { return error == ENOENT || error == ENOTDIR; }

std::optional<std::string> readFile(const fs::path& path, size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid() && meansAbsent(errno)) return std::nullopt;
  std::string content;
  if (!file.valid() || readAvailable(file.get(), content, limit) == Stream::Failed) {
    throwErrno("cannot read " + path.string());
  }
  return content;
}

std::string readKernelFile(const fs::path& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  if (file.valid()) readAvailable(file.get(), content, SIZE_MAX);
  return content;
}

Strings listKernelFolder(const fs::path& folder) {
  Strings names;
  std::error_code error;
  fs::directory_iterator entry(folder, error);
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

std::optional<Fd> openBeneath(const fs::path& folder, const std::string& relative) {
  if (relative.find('\0') != std::string::npos) return std::nullopt;
  Fd current(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  for (const auto& part : fs::path(relative)) {
    if (!current.valid()) break;
    if (part == ".." || part == "/") return std::nullopt;
    constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    current = Fd(openat(current.get(), part.c_str(), kFlags));
  }
  if (!current.valid()) {
    const bool isLinkOrSocket = errno == ELOOP || errno == ENXIO;
    if (meansAbsent(errno) || errno == ENAMETOOLONG || isLinkOrSocket) return std::nullopt;
    throwErrno("cannot read " + (folder / relative).string());
  }
  if (!S_ISREG(statusOf(current.get()).st_mode)) return std::nullopt;
  return current;
}

std::string readRange(int fd, int64_t offset, size_t length) {
  const auto remaining = static_cast<size_t>(std::max<int64_t>(0, fileSize(fd) - offset));
  std::string bytes(std::min(length, remaining), '\0');
  size_t filled = 0;
  while (filled < bytes.size()) {
    const auto position = offset + static_cast<int64_t>(filled);
    const ssize_t count = pread(fd, &bytes[filled], bytes.size() - filled, position);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throwErrno("cannot read a file");
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

int64_t fileSize(int fd) { return statusOf(fd).st_size; }

void writeAtomically(const fs::path& path, std::string_view content, unsigned mode) {
  std::string temporary = path.parent_path() / ("." + path.filename().string() + ".XXXXXX");
  const Fd file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file.valid()) throwErrno("cannot write " + path.string());
  const bool isStored = fchmod(file.get(), mode) == 0 && writeDurably(file.get(), content);
  if (isStored && rename(temporary.c_str(), path.c_str()) == 0) return;
  const int error = errno;
  unlink(temporary.c_str());
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

bool writeAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

bool writeDurably(int fd, std::string_view bytes) {
  constexpr size_t kPieceBytes = 2 * kMebibyte;
  for (size_t offset = 0; offset < bytes.size(); offset += kPieceBytes) {
    if (!writeAll(fd, bytes.substr(offset, kPieceBytes)) || fdatasync(fd) != 0) return false;
  }
  return true;
}

Stream readAvailable(int fd, std::string& into, size_t limit) {
  std::array<char, 16384> buffer;
  for (size_t taken = 0; taken < limit;) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return errno == EAGAIN ? Stream::Open : Stream::Failed;
    if (count == 0) return Stream::Ended;
    into.append(buffer.data(), count);
    taken += count;
  }
  return Stream::Open;
}

void setNonBlocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

}  // namespace sweepd
