#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "cluster/process/file_system.hpp"

namespace sweepd {

/// A work-dir in memory. It refuses what a real one would: a write without its folder, a write on a
/// full disk, a link to nothing.
class MemoryFileSystem final : public FileSystem {
 public:
  explicit MemoryFileSystem(std::function<Time()> clock) : clock_(std::move(clock)) {}

  bool exists(const fs::path& path) override { return entries_.contains(path.native()); }
  std::optional<std::string> read(const fs::path& path) override;
  std::optional<FilePiece> readBeneath(const fs::path& folder, const std::string& name,
                                       ByteRange range) override;
  std::vector<FileEntry> listBeneath(const fs::path& folder, const std::string& name) override;
  std::vector<FolderEntry> listFolder(const fs::path& folder) override;
  void requireWritable(const fs::path& /*folder*/) override {}
  void makePrivateFolder(const fs::path& folder) override;
  void write(const fs::path& path, std::string_view content) override;
  bool link(const fs::path& file, const fs::path& name) override;
  void remove(const fs::path& file) override { entries_.erase(file.native()); }
  void discard(const fs::path& tree) override;

  bool isFull = false;

 private:
  struct Entry {
    std::shared_ptr<const std::string> content;  ///< null for a folder
    Time changedAt;
  };
  using Entries = std::map<std::string, Entry>;

  std::ranges::subrange<Entries::iterator> entriesUnder(const fs::path& folder);
  void requireSpace(const fs::path& path) const;

  std::function<Time()> clock_;
  Entries entries_;
};

}  // namespace sweepd
