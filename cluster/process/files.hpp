#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "recipes/base/text.hpp"

/// A file that cannot be read is never taken for one that is absent: the first throws
/// std::system_error, and the second gives nothing.
namespace sweepd {

namespace fs = std::filesystem;

inline constexpr size_t kMebibyte = size_t{1} << 20U;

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
/// Whether an `errno` says that a path leads to nothing.
bool meansAbsent(int error);

/// Reads about `limit` bytes at most.
std::optional<std::string> readFile(const fs::path& path, size_t limit = SIZE_MAX);
/// For /proc and /sys, whose files vanish or refuse as processes and drivers come and go.
std::string readKernelFile(const fs::path& path);
/// The names in a folder of /proc or /sys, as far as it can be read.
Strings listKernelFolder(const fs::path& folder);

/// Opens a regular file under `folder` without following any link on the way, so a job cannot point
/// it elsewhere. A link, a folder or a device counts as absent.
std::optional<Fd> openBeneath(const fs::path& folder, const std::string& relative);
std::string readRange(int fd, int64_t offset, size_t length);
int64_t fileSize(int fd);

/// Readers see the old content or the new, never a part.
void writeAtomically(const fs::path& path, std::string_view content, unsigned mode = 0600);
bool writeAll(int fd, std::string_view bytes);
/// Syncs after each small piece, so that a commit on the same disk never waits behind a large file.
bool writeDurably(int fd, std::string_view bytes);

enum class Stream { Open, Ended, Failed };

/// Appends what the descriptor has ready, up to about `limit` bytes.
Stream readAvailable(int fd, std::string& into, size_t limit = kMebibyte);
void setNonBlocking(int fd);

}  // namespace sweepd
