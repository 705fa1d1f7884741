#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace sweepd {

namespace fs = std::filesystem;

/// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  [[nodiscard]] int get() const { return fd_; }
  [[nodiscard]] bool valid() const { return fd_ >= 0; }
  void close();

 private:
  int fd_;
};

[[noreturn]] void throwErrno(const std::string& what);

/// Nothing when the file cannot be read.
std::optional<std::string> readFile(const fs::path& path, size_t limit = SIZE_MAX);
/// Readers see the old content or the new, never a part.
void writeAtomically(const fs::path& path, std::string_view content, unsigned mode = 0600);
bool writeAll(int fd, std::string_view bytes);
/// Appends what a non-blocking descriptor has ready, up to about `limit` bytes. False at its end.
bool drain(int fd, std::string& into, size_t limit = size_t{1} << 20U);

/// Opens a regular file under `folder` without following any link on the way, so a job cannot point
/// it elsewhere.
Fd openBeneath(const fs::path& folder, const std::string& relative);
std::string readRange(int fd, int64_t offset, size_t length);
int64_t fileSize(int fd);

/// Milliseconds since the epoch, and on a clock that never jumps.
int64_t wallClockMs();
int64_t steadyClockMs();

}  // namespace sweepd
