#include "cluster/process/files.hpp"
#include "daemon/git/revision.hpp"
#include "recipes/base/format.hpp"
#include "recipes/hash/sha256.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxFolderFiles = 200'000;
/// Identities hold digests that were made with this size.
constexpr int64_t kHashedPieceBytes = 16 * kMebibyte;
constexpr std::string_view kLinkEntryPrefix = "link ";

std::string digestOfFile(const fs::path& file) {
  const auto content = openBeneath(file.parent_path() / ".", file.filename());
  if (!content) throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory));
  std::string digest;
  for (int64_t offset = 0; offset < fileSize(content->get()); offset += kHashedPieceBytes) {
    digest = sha256(digest + readRange(content->get(), offset, kHashedPieceBytes));
  }
  return digest;
}

InputError unreadable(const fs::path& file, const std::system_error& error) {
  return InputError("cannot read " + file.string() + ": " + error.code().message());
}

std::string entryOf(const fs::path& file) try {
  if (fs::is_symlink(file)) return std::string(kLinkEntryPrefix) + fs::read_symlink(file).string();
  const bool isProgram =
      (fs::status(file).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return (isProgram ? "program " : "file ") + digestOfFile(file);
} catch (const std::system_error& error) {
  throw unreadable(file, error);
}

class FolderRevision final : public Revision {
 public:
  FolderRevision(fs::path folder, std::map<std::string, std::string> files)
      : folder_(std::move(folder)), files_(std::move(files)) {}

  [[nodiscard]] const std::map<std::string, std::string>& files() const override { return files_; }

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const override {
    try {
      if (!fs::is_regular_file(folder_ / path)) return std::nullopt;
      return readFile(folder_ / path, yaml::kMaxBytes + 1);
    } catch (const std::system_error& error) {
      throw unreadable(folder_ / path, error);
    }
  }

  [[nodiscard]] std::optional<std::string> linkTarget(const std::string& path) const override {
    const std::string& entry = files_.at(path);
    if (!entry.starts_with(kLinkEntryPrefix)) return std::nullopt;
    return entry.substr(kLinkEntryPrefix.size());
  }

  [[nodiscard]] std::string name() const override {
    std::string listing;
    for (const auto& [path, entry] : files_) {
      listing.append(path).append(1, '\0').append(entry).append(1, '\0');
    }
    return fmt::format("folder-{:.32}", sha256(listing));
  }

  void copyTo(const fs::path& destination) const override {
    for (const auto& [path, entry] : files_) {
      fs::create_directories((destination / path).parent_path());
      std::error_code error;
      fs::copy(folder_ / path, destination / path, fs::copy_options::copy_symlinks, error);
      if (error) throw InputError(path + " cannot be copied: " + error.message());
      if (entryOf(destination / path) != entry) {
        throw InputError(path + " changed while the sweep was planned; submit it again");
      }
    }
  }

 private:
  fs::path folder_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::shared_ptr<const Revision> listFolder(const fs::path& folder,
                                           const std::vector<fs::path>& ignored) {
  std::map<std::string, std::string> files;
  std::error_code error;
  fs::recursive_directory_iterator entry(folder, error);
  for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.filename() == ".git" || contains(ignored, path)) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink() || entry->is_regular_file()) {
      files.emplace(path.lexically_relative(folder), entryOf(path));
    }
    if (files.size() > kMaxFolderFiles) {
      throw InputError(fmt::format("{} holds more than {} files; make it a git repository",
                                   folder.string(), kMaxFolderFiles));
    }
  }
  if (error) {
    throw InputError("cannot read the repository " + folder.string() + ": " + error.message());
  }
  return std::make_shared<FolderRevision>(folder, std::move(files));
}

std::shared_ptr<const Tree> openFolder(const fs::path& folder) {
  return std::make_shared<FolderRevision>(folder, std::map<std::string, std::string>{});
}

}  // namespace sweepd
