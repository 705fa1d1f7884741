#include "cluster/site/attempt_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr int64_t kPieceBytes = 8 * kMebibyte;
/// Of a longer file, the middle is left out.
constexpr int64_t kKeptHeadBytes = 64 * kMebibyte;
constexpr int64_t kKeptTailBytes = 192 * kMebibyte;
static_assert(kKeptHeadBytes + kKeptTailBytes >= kMaxResultBytes, "results are kept whole");

/// Artifacts have limits of their own.
int64_t keptSizeOf(const FileEntry& file) {
  return file.name.starts_with(AttemptFolder::kArtifacts)
             ? file.size
             : std::min(file.size, kKeptHeadBytes + kKeptTailBytes);
}

void copyFile(Site& site, const std::string& token, const FileEntry& file, const fs::path& path) {
  fs::create_directories(path.parent_path());
  const Fd copy(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  const auto check = [&](bool succeeded) {
    if (!succeeded) throwErrno("cannot keep " + path.string());
  };
  check(copy.valid());
  const auto copyRange = [&](int64_t start, int64_t end) {
    for (int64_t offset = start; offset < end; offset += kPieceBytes) {
      const auto length = static_cast<size_t>(std::min(kPieceBytes, end - offset));
      const auto piece = site.readFile(token, file.name, {offset, length});
      if (!piece || piece->bytes.size() != length) {
        throw std::runtime_error(
            fmt::format("cannot keep {}: it gave fewer than its {} bytes", file.name, file.size));
      }
      check(writeDurably(copy.get(), piece->bytes));
    }
  };

  const int64_t leftOut = file.size - keptSizeOf(file);
  if (leftOut <= 0) {
    copyRange(0, file.size);
  } else {
    copyRange(0, kKeptHeadBytes);
    check(writeAll(copy.get(), fmt::format("\n[sweepd] {} bytes are left out here\n", leftOut)));
    copyRange(file.size - kKeptTailBytes, file.size);
  }
}

}  // namespace

std::vector<FileEntry> listAttemptFiles(FileSystem& files, const fs::path& folder) {
  std::vector<FileEntry> entries;
  for (const auto* name : {AttemptFolder::kLog, AttemptFolder::kSpec, AttemptFolder::kOutcome,
                           AttemptFolder::kResults, AttemptFolder::kArtifacts}) {
    append(entries, files.listBeneath(folder, name));
  }
  std::ranges::sort(entries, {}, &FileEntry::name);
  return entries;
}

std::optional<FilePiece> readAttemptFile(FileSystem& files, const fs::path& folder,
                                         const std::string& name, ByteRange range) {
  const bool isPrivate = name.starts_with('.') || name.starts_with(AttemptFolder::kWorkspace);
  if (isPrivate) return std::nullopt;
  return files.readBeneath(folder, name, range);
}

int64_t bytesToKeep(const std::vector<FileEntry>& files) {
  int64_t bytes = 0;
  for (const auto& file : files) bytes += keptSizeOf(file);
  return bytes;
}

void copyAttemptFiles(Site& site, const std::string& token, const std::vector<FileEntry>& files,
                      const fs::path& destination) {
  fs::create_directories(destination);
  for (const auto& file : files) {
    const bool leavesFolder = file.name.starts_with('/') || contains(fs::path(file.name), "..");
    if (!leavesFolder) copyFile(site, token, file, destination / file.name);
  }
}

}  // namespace sweepd
