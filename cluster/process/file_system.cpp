#include "cluster/process/file_system.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"

namespace sweepd {
namespace {

std::optional<struct stat> statusOfName(const fs::path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0) return status;
  if (meansAbsent(errno)) return std::nullopt;
  throwErrno("cannot read " + path.string());
}

Strings namesIn(const fs::path& folder) {
  Strings names;
  std::error_code error;
  fs::directory_iterator entry(folder, error);
  if (meansAbsent(error.value())) return names;
  for (; !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error) throw std::system_error(error, "cannot read " + folder.string());
  return names;
}

class HostFileSystem final : public FileSystem {
 public:
  bool exists(const fs::path& path) override { return statusOfName(path).has_value(); }

  std::optional<std::string> read(const fs::path& path) override {
    constexpr size_t kLargestOwnFile = 16 * kMebibyte;
    return readFile(path, kLargestOwnFile);
  }

  std::optional<FilePiece> readBeneath(const fs::path& folder, const std::string& name,
                                       ByteRange range) override {
    const auto file = openBeneath(folder, name);
    if (!file) return std::nullopt;
    return FilePiece{fileSize(file->get()), readRange(file->get(), range.offset, range.length)};
  }

  std::vector<FileEntry> listBeneath(const fs::path& folder, const std::string& name) override {
    const auto status = statusOfName(folder / name);
    if (!status) return {};
    std::vector<FileEntry> files;
    if (S_ISDIR(status->st_mode)) {
      for (const auto& inner : namesIn(folder / name)) {
        append(files, listBeneath(folder, name + "/" + inner));
      }
    } else if (const auto file = openBeneath(folder, name)) {
      files.push_back({name, fileSize(file->get())});
    }
    return files;
  }

  std::vector<FolderEntry> listFolder(const fs::path& folder) override {
    std::vector<FolderEntry> entries;
    for (const auto& name : namesIn(folder)) {
      const auto status = statusOfName(folder / name);
      if (!status) continue;
      const Time changedAt(std::chrono::seconds(status->st_mtim.tv_sec) +
                           Duration(status->st_mtim.tv_nsec / 1'000'000));
      entries.push_back({name, elapsed(changedAt, wallClock())});
    }
    return entries;
  }

  void requireWritable(const fs::path& folder) override {
    if (access(folder.c_str(), W_OK) == 0) return;
    if (errno != ENOENT || !folder.has_relative_path()) {
      throwErrno("cannot write to " + folder.string());
    }
    requireWritable(folder.parent_path());
  }

  void makePrivateFolder(const fs::path& folder) override {
    fs::create_directories(folder);
    fs::permissions(folder, fs::perms::owner_all);
  }

  void write(const fs::path& path, std::string_view content) override {
    writeAtomically(path, content);
  }

  bool link(const fs::path& file, const fs::path& name) override {
    if (::link(file.c_str(), name.c_str()) == 0) return true;
    const int error = errno;
    // Over NFS a link can succeed and still report an error.
    std::error_code unknown;
    if (fs::equivalent(file, name, unknown)) return true;
    if (error == EEXIST) return false;
    throw std::system_error(error, std::generic_category(), "cannot write " + name.string());
  }

  void remove(const fs::path& file) override {
    if (unlink(file.c_str()) != 0 && !meansAbsent(errno)) {
      throwErrno("cannot delete " + file.string());
    }
  }

  void discard(const fs::path& tree) override {
    fs::path aside = tree;
    if (!tree.native().ends_with(kDiscardedSuffix)) {
      // A rename inside one folder needs no free space.
      const std::string stamp = std::to_string(wallClock().time_since_epoch().count());
      aside.replace_filename("." + tree.filename().string() + "-" + stamp);
      aside += kDiscardedSuffix;
      if (rename(tree.c_str(), aside.c_str()) != 0) {
        if (errno == ENOENT) return;
        throwErrno("cannot delete " + tree.string());
      }
    }
    constexpr auto kDeleteInBackground =
        R"((rm -rf "$1" || { chmod -R u+w "$1"; rm -rf "$1"; }) >/dev/null 2>&1 &)";
    runCommand({{"sh", "-c", kDeleteInBackground, "sh", aside}}, 10s);
  }
};

}  // namespace

FileSystem& hostFileSystem() {
  static HostFileSystem files;
  return files;
}

}  // namespace sweepd
