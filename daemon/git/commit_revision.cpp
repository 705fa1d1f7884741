#include "daemon/git/command.hpp"
#include "daemon/git/revision.hpp"
#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd {
namespace {

constexpr int kMaxLinksFollowed = 8;

// An entry of `git ls-tree` is "MODE TYPE OBJECT".
bool isLinkEntry(const std::string& entry) { return entry.starts_with("120000"); }
bool isSubmoduleEntry(const std::string& entry) { return entry.starts_with("160000"); }
std::string objectOf(const std::string& entry) { return entry.substr(entry.rfind(' ') + 1); }

class CommitRevision final : public Revision {
 public:
  CommitRevision(fs::path repository, std::string commit)
      : repository_(std::move(repository)), commit_(std::move(commit)) {
    const std::string listing =
        git::outputOf(repository_, {"ls-tree", "-r", "-z", "--full-tree", commit_});
    for (const auto& line : split(listing, '\0')) {
      const size_t tab = line.find('\t');
      files_.emplace(line.substr(tab + 1), line.substr(0, tab));
    }
  }

  [[nodiscard]] std::string name() const override { return commit_; }
  [[nodiscard]] const std::map<std::string, std::string>& files() const override { return files_; }

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const override {
    std::string target = path;
    for (int links = 0; links < kMaxLinksFollowed; ++links) {
      const auto file = files_.find(target);
      if (file == files_.end() || isSubmoduleEntry(file->second)) return std::nullopt;
      if (!isLinkEntry(file->second)) return contentOf(file->second);
      target = (fs::path(target).parent_path() / contentOf(file->second)).lexically_normal();
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> linkTarget(const std::string& path) const override {
    const std::string& entry = files_.at(path);
    return isLinkEntry(entry) ? std::optional(contentOf(entry)) : std::nullopt;
  }

  void copyTo(const fs::path& destination) const override {
    checkOut(destination);
    for (const auto& [path, entry] : files_) {
      if (!isSubmoduleEntry(entry)) continue;
      const std::string commit = objectOf(entry);
      fs::create_directories(destination / path);
      const CommitRevision submodule(findSubmodule(path, commit), commit);
      submodule.copyTo(destination / path);
      // InferenceX's launcher clones this one.
      if (path.ends_with("utils/srt-slurm")) submodule.makeRepositoryIn(destination / path);
    }
  }

  void requireComplete() const override {
    Problems problems;
    for (const auto& [path, entry] : files_) {
      if (!isSubmoduleEntry(entry)) continue;
      const std::string commit = objectOf(entry);
      collectProblems(problems, [&, &folder = path] {
        CommitRevision(findSubmodule(folder, commit), commit).requireComplete();
      });
    }
    problems.throwIfErrors();
  }

 private:
  [[nodiscard]] std::string contentOf(const std::string& entry) const {
    return git::outputOf(repository_, {"cat-file", "blob", objectOf(entry)});
  }

  [[nodiscard]] fs::path gitDir() const {
    return trim(git::outputOf(repository_, {"rev-parse", "--absolute-git-dir"}));
  }

  /// Through an index of its own: `git archive` would obey export-ignore, and so leave files out.
  void checkOut(const fs::path& destination) const {
    const std::string index = destination.string() + ".index";
    const auto runStep = [&](const Strings& step) {
      Strings arguments{"--work-tree=" + destination.string()};
      for (const auto* setting : {"core.sparseCheckout=false", "core.symlinks=true",
                                  "core.autocrlf=false", "core.splitIndex=false"}) {
        append(arguments, {"-c", setting});
      }
      append(arguments, step);
      git::outputOf(gitDir(), arguments, {{"GIT_INDEX_FILE", index}});
    };
    runStep({"read-tree", commit_});
    runStep({"checkout-index", "--all", "--force"});
    fs::remove(index);
  }

  /// With this one commit and no history.
  void makeRepositoryIn(const fs::path& copy) const {
    git::outputOf(copy, {"init", "--quiet", "--template="});
    git::outputOf(copy, {"fetch", "--quiet", "--depth=1", "--no-tags", gitDir(), commit_});
    git::outputOf(copy, {"reset", "--quiet", commit_});
  }

  /// Only from clones that the operator has initialised: a revision's own .gitmodules could point
  /// anywhere.
  [[nodiscard]] fs::path findSubmodule(const std::string& path, const std::string& commit) const {
    std::vector<fs::path> clones{repository_ / path, gitDir() / "modules" / path};
    std::erase_if(clones, [](const fs::path& clone) { return !git::isRepository(clone); });
    for (const auto& clone : clones) {
      if (git::holdsCommit(clone, commit)) return clone;
    }
    for (const auto& clone : clones) {
      git::run(clone, {"fetch", "--quiet", "origin", commit});
      if (git::holdsCommit(clone, commit)) return clone;
    }
    throw InputError(fmt::format(
        "the submodule {0} at {1:.12} cannot be had; run `git submodule update --init {0}` in {2}",
        path, commit, repository_.string()));
  }

  fs::path repository_;
  std::string commit_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::shared_ptr<const Revision> openCommit(const fs::path& repository, const std::string& commit) {
  return std::make_shared<CommitRevision>(repository, commit);
}

}  // namespace sweepd
