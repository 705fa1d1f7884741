#include "cluster/repository.hpp"

#include <set>

#include "recipes/base/problems.hpp"
#include "recipes/base/text.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd {
namespace {

constexpr int64_t kGitDeadlineMs = 600'000;
constexpr size_t kMaxFolderFiles = 200'000;

Finished git(const fs::path& repository, Strings arguments, const Environment& more = {}) {
  arguments.insert(arguments.begin(), {"git", "-C", repository});
  Environment environment = currentEnvironment();
  for (const auto* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}) environment.erase(name);
  environment["GIT_TERMINAL_PROMPT"] = "0";
  for (const auto& [name, value] : more) environment[name] = value;
  Finished finished = runCommand({arguments, environment}, kGitDeadlineMs);
  // A git that was killed, as at shutdown, has said nothing about the request.
  if (finished.timedOut || (finished.code > 129 && finished.code < 160)) {
    throw std::runtime_error("git was cut short: " + finished.complaint());
  }
  return finished;
}

std::string gitOutput(const fs::path& repository, const Strings& arguments,
                      const Environment& more = {}) {
  Finished finished = git(repository, arguments, more);
  if (!finished.ok()) {
    throw InputError("git in " + repository.string() + ": " + finished.complaint());
  }
  return std::move(finished.output);
}

bool holdsCommit(const fs::path& repository, const std::string& commit) {
  return git(repository, {"cat-file", "-e", "--end-of-options", commit + "^{commit}"}).ok();
}

bool looksLikeGit(const fs::path& path) {
  return fs::exists(path / ".git") ||
         (fs::is_regular_file(path / "HEAD") && fs::is_directory(path / "objects"));
}

class GitRevision final : public Revision {
 public:
  GitRevision(fs::path repository, std::string commit)
      : repository_(std::move(repository)), commit_(std::move(commit)) {
    for (const auto& entry :
         split(gitOutput(repository_, {"ls-tree", "-r", "-z", "--full-tree", commit_}), '\0')) {
      files_.emplace(entry.substr(entry.find('\t') + 1), entry.substr(0, entry.find('\t')));
    }
  }

  [[nodiscard]] std::string id() const override { return commit_; }
  [[nodiscard]] const std::map<std::string, std::string>& files() const override { return files_; }

  [[nodiscard]] std::optional<std::string> read(const std::string& path) const override {
    std::string at = path;
    for (int links = 0; links < 8; ++links) {
      const auto file = files_.find(at);
      if (file == files_.end() || isSubmodule(file->second)) return std::nullopt;
      if (!isLink(file->second)) return contentOf(file->second);
      at = (fs::path(at).parent_path() / contentOf(file->second)).lexically_normal();
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string linkTarget(const std::string& path) const override {
    const std::string& entry = files_.at(path);
    return isLink(entry) ? contentOf(entry) : "";
  }

  void copyTo(const fs::path& destination) const override {
    // `git archive` would obey export-ignore, and so leave files out.
    const Environment index{{"GIT_INDEX_FILE", destination.string() + ".index"}};
    const Strings options{"--work-tree=" + destination.string(),
                          "-c",
                          "core.sparseCheckout=false",
                          "-c",
                          "core.symlinks=true",
                          "-c",
                          "core.autocrlf=false",
                          "-c",
                          "core.splitIndex=false"};
    for (const Strings& step :
         {Strings{"read-tree", commit_}, Strings{"checkout-index", "--all", "--force"}}) {
      Strings arguments = options;
      arguments.insert(arguments.end(), step.begin(), step.end());
      gitOutput(gitDir(), arguments, index);
    }
    fs::remove(index.begin()->second);
    for (const auto& [path, entry] : files_) {
      if (!isSubmodule(entry)) continue;
      fs::create_directories(destination / path);
      GitRevision(findSubmodule(path, objectOf(entry)), objectOf(entry)).copyTo(destination / path);
    }
  }

 private:
  static bool isLink(const std::string& entry) { return entry.starts_with("120000"); }
  static bool isSubmodule(const std::string& entry) { return entry.starts_with("160000"); }
  static std::string objectOf(const std::string& entry) {
    return entry.substr(entry.rfind(' ') + 1);
  }
  [[nodiscard]] std::string contentOf(const std::string& entry) const {
    return gitOutput(repository_, {"cat-file", "blob", objectOf(entry)});
  }
  [[nodiscard]] fs::path gitDir() const {
    return trim(gitOutput(repository_, {"rev-parse", "--absolute-git-dir"}));
  }

  /// Only from clones that the operator has initialised: a revision's own .gitmodules could point
  /// anywhere.
  [[nodiscard]] fs::path findSubmodule(const std::string& path, const std::string& commit) const {
    std::vector<fs::path> places{repository_ / path, gitDir() / "modules" / path};
    std::erase_if(places, [](const fs::path& place) { return !looksLikeGit(place); });
    for (const bool fetching : {false, true}) {
      for (const auto& place : places) {
        if (fetching) git(place, {"fetch", "--quiet", "origin", commit});
        if (holdsCommit(place, commit)) return place;
      }
    }
    throw InputError("the submodule " + path + " at " + commit.substr(0, 12) +
                     " cannot be had; run `git submodule update --init " + path + "` in " +
                     repository_.string());
  }

  fs::path repository_;
  std::string commit_;
  std::map<std::string, std::string> files_;
};

class LiveFolder : public Revision {
 public:
  explicit LiveFolder(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] const std::map<std::string, std::string>& files() const override { return files_; }
  [[nodiscard]] std::optional<std::string> read(const std::string& path) const override {
    std::error_code error;
    return fs::is_regular_file(folder_ / path, error)
               ? readFile(folder_ / path, yaml::kMaxBytes + 1)
               : std::nullopt;
  }

  [[nodiscard]] std::string linkTarget(const std::string& path) const override {
    return files_.at(path).starts_with("link ") ? files_.at(path).substr(5) : "";
  }

  [[nodiscard]] std::string id() const override {
    std::string listing;
    for (const auto& [path, entry] : files_) {
      listing.append(path).append(1, '\0').append(entry).append(1, '\0');
    }
    return "folder-" + sha256(listing).substr(0, 32);
  }

  void copyTo(const fs::path& destination) const override {
    for (const auto& [path, entry] : files_) {
      fs::create_directories((destination / path).parent_path());
      std::error_code error;
      fs::copy(folder_ / path, destination / path, fs::copy_options::copy_symlinks, error);
      if (error || describe(destination / path) != entry) {
        throw InputError(path + (error ? " cannot be copied: " + error.message()
                                       : " changed while the sweep was planned; submit it again"));
      }
    }
  }

  void list(const std::vector<fs::path>& ignored) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder_, error);
         !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      if (entry->path().filename() == ".git" || contains(ignored, entry->path())) {
        entry.disable_recursion_pending();
      } else if (entry->is_symlink() || entry->is_regular_file()) {
        files_.emplace(entry->path().lexically_relative(folder_), describe(entry->path()));
      }
      if (files_.size() > kMaxFolderFiles) {
        throw InputError(folder_.string() + " holds more than " + std::to_string(kMaxFolderFiles) +
                         " files; make it a git repository");
      }
    }
    if (error) {
      throw InputError("cannot read the repository " + folder_.string() + ": " + error.message());
    }
  }

 private:
  static std::string describe(const fs::path& file) {
    if (fs::is_symlink(file)) return "link " + fs::read_symlink(file).string();
    const Fd content = openBeneath(file.parent_path() / ".", file.filename());
    if (!content.valid()) throw InputError("cannot read " + file.string());
    std::string digest;
    for (int64_t at = 0; at < fileSize(content.get()); at += 1 << 24) {
      digest = sha256(digest + readRange(content.get(), at, 1U << 24U));
    }
    return ((fs::status(file).permissions() & fs::perms::owner_exec) == fs::perms::none
                ? "file "
                : "program ") +
           digest;
  }

  fs::path folder_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::shared_ptr<const Tree> openFolder(const fs::path& folder) {
  return std::make_shared<LiveFolder>(folder);
}

Repository::Repository(fs::path path, std::vector<fs::path> ignored)
    : path_(std::move(path)), ignored_(std::move(ignored)), git_(looksLikeGit(path_)) {}

std::string Repository::resolve(const std::string& ref) const {
  if (!git_) {
    if (!ref.empty() && ref != "HEAD") {
      throw InputError("`" + ref +
                       "` cannot be resolved: the repository is a plain folder, not git");
    }
    return "";
  }
  std::string complaint;
  for (const std::string& name : {ref.empty() ? "HEAD" : ref, "origin/" + ref}) {
    const Finished found =
        git(path_, {"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
    if (found.ok() && !contains(ref, '\0') && !found.output.starts_with('^')) {
      return std::string(trim(found.output));
    }
    if (!found.errors.empty()) complaint = ": " + found.complaint();
  }
  throw InputError("unknown ref: the repository has no commit `" + (ref.empty() ? "HEAD" : ref) +
                   "`" + complaint);
}

bool Repository::has(const std::string& commit) const { return git_ && holdsCommit(path_, commit); }

std::shared_ptr<const Revision> Repository::open(const std::string& commit) const {
  if (!commit.empty()) return std::make_shared<GitRevision>(path_, commit);
  auto folder = std::make_shared<LiveFolder>(path_);
  folder->list(ignored_);
  return folder;
}

std::string Repository::mergeBase(const std::string& a, const std::string& b) const {
  return std::string(trim(git(path_, {"merge-base", a, b}).output));
}

bool Repository::isAncestor(const std::string& older, const std::string& newer) const {
  return git_ && git(path_, {"merge-base", "--is-ancestor", older, newer}).ok();
}

std::string Repository::beforeMerging(const std::string& commit, const std::string& branch) const {
  const Strings line =
      words(git(path_, {"rev-list", "--first-parent", "--max-count=10000", branch, "--"}).output);
  const auto before =
      std::ranges::partition_point(line, [&](const auto& own) { return isAncestor(commit, own); });
  return before == line.end() ? "" : mergeBase(*before, commit);
}

std::string Repository::message(const std::string& commit) const {
  return gitOutput(path_, {"log", "-1", "--format=%B", commit, "--"});
}

std::optional<std::pair<std::string, Strings>> Repository::merged(const std::string& a,
                                                                  const std::string& b) const {
  const Finished merge =
      git(path_, {"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", a, b});
  const Strings parts = split(merge.output, '\0');
  if (merge.code > 1 || parts.empty()) return std::nullopt;
  return std::pair(parts[0], Strings(parts.begin() + 1, parts.end()));
}

void Repository::fetch(const std::string& remote, const Strings& refspecs,
                       const std::string& header) const {
  Strings arguments{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--end-of-options",
                    remote};
  arguments.insert(arguments.end(), refspecs.begin(), refspecs.end());
  const Environment authorization{{"GIT_CONFIG_COUNT", "1"},
                                  {"GIT_CONFIG_KEY_0", "http.extraHeader"},
                                  {"GIT_CONFIG_VALUE_0", header}};
  const Finished fetched = git(path_, arguments, header.empty() ? Environment{} : authorization);
  if (!fetched.ok()) throw std::runtime_error("git fetch: " + fetched.complaint());
}

}  // namespace sweepd
