#include "cluster/process/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <system_error>

namespace sweepd {

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

void throwErrno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

bool drain(int fd, std::string& into, size_t limit) {
  std::array<char, 16384> buffer;
  for (size_t taken = 0; taken < limit;) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = 0;
    if (count <= 0) return errno == EAGAIN;
    into.append(buffer.data(), count);
    taken += count;
  }
  return true;
}

std::optional<std::string> readFile(const fs::path& path, size_t limit) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string content;
  if (!file.valid() || (!drain(file.get(), content, limit) && errno != 0)) return std::nullopt;
  return content;
}

bool writeAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

void writeAtomically(const fs::path& path, std::string_view content, unsigned mode) {
  std::string temporary = path.parent_path() / ("." + path.filename().string() + ".XXXXXX");
  const Fd file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file.valid()) throwErrno("cannot write " + path.string());
  if (writeAll(file.get(), content) && fchmod(file.get(), mode) == 0 &&
      fdatasync(file.get()) == 0 && rename(temporary.c_str(), path.c_str()) == 0) {
    return;
  }
  const int error = errno;
  unlink(temporary.c_str());
  errno = error;
  throwErrno("cannot write " + path.string());
}

Fd openBeneath(const fs::path& folder, const std::string& relative) {
  if (relative.find('\0') != std::string::npos) return Fd();
  Fd at(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  for (const auto& part : fs::path(relative)) {
    if (!at.valid() || part == ".." || part == "/") return Fd();
    at = Fd(openat(at.get(), part.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  }
  struct stat status {};
  return at.valid() && fstat(at.get(), &status) == 0 && S_ISREG(status.st_mode) ? std::move(at)
                                                                                : Fd();
}

std::string readRange(int fd, int64_t offset, size_t length) {
  std::string bytes(std::min<size_t>(length, std::max<int64_t>(0, fileSize(fd) - offset)), '\0');
  bytes.resize(std::max<ssize_t>(0, pread(fd, bytes.data(), bytes.size(), offset)));
  return bytes;
}

int64_t fileSize(int fd) {
  struct stat status {};
  return fstat(fd, &status) == 0 ? status.st_size : 0;
}

int64_t wallClockMs() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::system_clock::now().time_since_epoch())
      .count();
}

int64_t steadyClockMs() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace sweepd
