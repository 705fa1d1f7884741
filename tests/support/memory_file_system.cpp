#include "tests/support/memory_file_system.hpp"

#include <system_error>

namespace sweepd {
namespace {

[[noreturn]] void refuse(std::errc error, const fs::path& path) {
  throw std::system_error(std::make_error_code(error), "cannot write " + path.string());
}

}  // namespace

std::optional<std::string> MemoryFileSystem::read(const fs::path& path) {
  const auto entry = entries_.find(path.native());
  if (entry == entries_.end() || !entry->second.content) return std::nullopt;
  return *entry->second.content;
}

std::optional<FilePiece> MemoryFileSystem::readBeneath(const fs::path& folder,
                                                       const std::string& name, ByteRange range) {
  const auto content = read(folder / name);
  if (!content) return std::nullopt;
  const size_t start = std::min<size_t>(range.offset, content->size());
  return FilePiece{std::ssize(*content), content->substr(start, range.length)};
}

std::vector<FileEntry> MemoryFileSystem::listBeneath(const fs::path& folder,
                                                     const std::string& name) {
  if (const auto content = read(folder / name)) return {{name, std::ssize(*content)}};
  std::vector<FileEntry> files;
  for (const auto& [path, entry] : entriesUnder(folder / name)) {
    if (entry.content) {
      files.push_back({path.substr(folder.native().size() + 1), std::ssize(*entry.content)});
    }
  }
  return files;
}

std::vector<FolderEntry> MemoryFileSystem::listFolder(const fs::path& folder) {
  std::vector<FolderEntry> children;
  for (const auto& [path, entry] : entriesUnder(folder)) {
    const std::string name = path.substr(folder.native().size() + 1);
    if (name.find('/') == std::string::npos) {
      children.push_back({name, elapsed(entry.changedAt, clock_())});
    }
  }
  return children;
}

void MemoryFileSystem::makePrivateFolder(const fs::path& folder) {
  if (exists(folder) || folder == folder.root_path()) return;
  requireSpace(folder);
  makePrivateFolder(folder.parent_path());
  entries_[folder.native()] = {nullptr, clock_()};
}

void MemoryFileSystem::write(const fs::path& path, std::string_view content) {
  if (!exists(path.parent_path())) refuse(std::errc::no_such_file_or_directory, path);
  requireSpace(path);
  entries_[path.native()] = {std::make_shared<const std::string>(content), clock_()};
}

bool MemoryFileSystem::link(const fs::path& file, const fs::path& name) {
  if (!exists(file)) refuse(std::errc::no_such_file_or_directory, name);
  const Entry& original = entries_.at(file.native());
  return entries_.try_emplace(name.native(), original).first->second.content == original.content;
}

void MemoryFileSystem::discard(const fs::path& tree) {
  const auto inside = entriesUnder(tree);
  entries_.erase(inside.begin(), inside.end());
  entries_.erase(tree.native());
}

std::ranges::subrange<MemoryFileSystem::Entries::iterator> MemoryFileSystem::entriesUnder(
    const fs::path& folder) {
  // `0` is the character after `/`.
  return {entries_.lower_bound(folder.native() + "/"), entries_.lower_bound(folder.native() + "0")};
}

void MemoryFileSystem::requireSpace(const fs::path& path) const {
  if (isFull) refuse(std::errc::no_space_on_device, path);
}

}  // namespace sweepd
