#pragma once

#include <optional>
#include <vector>

#include "cluster/process/files.hpp"
#include "recipes/base/time.hpp"

namespace sweepd {

struct FileEntry {
  std::string name;
  int64_t size = 0;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("size", self.size);
  }
};

struct FilePiece {
  int64_t fileSize = 0;
  std::string bytes;

  static void fields(auto& self, auto&& field) {
    field("size", self.fileSize);
    field("bytes", self.bytes);
  }
};

struct ByteRange {
  int64_t offset = 0;
  size_t length = 0;
};

struct FolderEntry {
  std::string name;
  Duration age{};  ///< since it last changed
};

/// All that sweepd does to a cluster's work-dir. What is absent gives nothing, and any other
/// trouble throws std::system_error.
class FileSystem {
 public:
  FileSystem() = default;
  FileSystem(const FileSystem&) = delete;
  FileSystem& operator=(const FileSystem&) = delete;
  virtual ~FileSystem() = default;

  virtual bool exists(const fs::path& path) = 0;
  /// For the small files that sweepd writes itself.
  virtual std::optional<std::string> read(const fs::path& path) = 0;
  /// For what a job writes. It follows no link.
  virtual std::optional<FilePiece> readBeneath(const fs::path& folder, const std::string& name,
                                               ByteRange range) = 0;
  /// The regular files at or under `folder`/`name`, by their names from `folder`. It follows no
  /// link.
  virtual std::vector<FileEntry> listBeneath(const fs::path& folder, const std::string& name) = 0;
  virtual std::vector<FolderEntry> listFolder(const fs::path& folder) = 0;

  /// Throws if the folder, or else the nearest one above it, is read-only. It writes nothing.
  virtual void requireWritable(const fs::path& folder) = 0;
  virtual void makePrivateFolder(const fs::path& folder) = 0;
  /// Readers see the old content or the new, never a part.
  virtual void write(const fs::path& path, std::string_view content) = 0;
  /// Gives a file a second name, which needs no free space. False when another file has that name.
  virtual bool link(const fs::path& file, const fs::path& name) = 0;
  virtual void remove(const fs::path& file) = 0;
  /// Deleting a large tree from shared storage is slow, so this renames it to end in
  /// kDiscardedSuffix and deletes it in the background.
  virtual void discard(const fs::path& tree) = 0;
};

inline constexpr std::string_view kDiscardedSuffix = ".deleting";

FileSystem& hostFileSystem();

}  // namespace sweepd
