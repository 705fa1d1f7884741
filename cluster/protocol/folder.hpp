#pragma once

#include "cluster/process/file_system.hpp"
#include "cluster/protocol/progress.hpp"

namespace sweepd {

/// The most that the result files of one slot may hold together. No result is ever cut.
inline constexpr int64_t kMaxResultBytes = 256 * kMebibyte;
Failure resultTooLarge(const std::string& name, int64_t bytes);

/// Who runs an attempt. The first to make the file `claim` does.
struct Claim {
  int format = kFolderFormat;
  std::optional<std::string> job;  ///< absent when the daemon took the claim to revoke it

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("job", self.job);
  }
};

/// What the daemon knows of the jobs that a launcher submitted itself.
struct LauncherJobs {
  bool waiting = false;
  Strings logs;

  static void fields(auto& self, auto&& field) {
    field("waiting", self.waiting);
    field("logs", self.logs);
  }
};

/// The folder through which the daemon and an agent speak.
class AttemptFolder {
 public:
  static constexpr auto kSpec = "spec.json";
  static constexpr auto kLog = "job.log";
  static constexpr auto kOutcome = "outcome.json";
  static constexpr auto kResults = "results";
  static constexpr auto kArtifacts = "artifacts";
  static constexpr auto kWorkspace = "workspace";

  explicit AttemptFolder(fs::path path, FileSystem& files = hostFileSystem())
      : path_(std::move(path)), files_(&files) {}

  static std::string resultsName(int64_t slot) { return kResults + ("/" + std::to_string(slot)); }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path spec() const { return path_ / kSpec; }
  [[nodiscard]] fs::path secrets() const { return path_ / ".secrets.json"; }
  [[nodiscard]] fs::path log() const { return path_ / kLog; }
  [[nodiscard]] fs::path progress() const { return path_ / "progress.json"; }
  [[nodiscard]] fs::path outcome() const { return path_ / kOutcome; }
  [[nodiscard]] fs::path launcherJobs() const { return path_ / "jobs.json"; }
  /// Opens a shell in the allocation, while that is held.
  [[nodiscard]] fs::path shellScript() const { return path_ / "shell"; }
  [[nodiscard]] fs::path workspace() const { return path_ / kWorkspace; }
  [[nodiscard]] fs::path artifacts() const { return path_ / kArtifacts; }
  [[nodiscard]] fs::path results(int64_t slot) const { return path_ / resultsName(slot); }
  [[nodiscard]] fs::path revision(const std::string& name) const {
    return path_.parent_path().parent_path() / "revisions" / name;
  }

  /// Nothing when the file is absent. Throws when it is unreadable or damaged.
  template <class Type>
  [[nodiscard]] std::optional<Type> read(const fs::path& file) const {
    const auto text = files_->read(file);
    if (!text) return std::nullopt;
    auto value = wire::parse<Type>(*text);
    if (!value) throw std::runtime_error("cannot read " + file.string() + ": it is damaged");
    return value;
  }

  /// True for the one caller that wins. Never creates the folder.
  [[nodiscard]] bool claim(const std::string& job) const;
  [[nodiscard]] std::optional<Claim> readClaim() const { return read<Claim>(claimFile()); }

  /// No agent starts here afterwards, and a running one stops. It works on a full disk.
  void revoke() const;
  /// A folder that is gone is revoked too. Throws for one that is merely unreachable.
  [[nodiscard]] bool isRevoked() const;

 private:
  [[nodiscard]] fs::path claimFile() const { return path_ / "claim"; }
  [[nodiscard]] fs::path revokedFile() const { return path_ / "revoked"; }

  fs::path path_;
  FileSystem* files_;
};

}  // namespace sweepd
