#include "daemon/git/repository.hpp"

#include <algorithm>

#include "daemon/git/command.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd {

Repository::Repository(fs::path path, std::vector<fs::path> ignored)
    : path_(std::move(path)), ignored_(std::move(ignored)), isGit_(git::isRepository(path_)) {}

std::optional<std::string> Repository::resolve(const std::optional<std::string>& ref) const {
  const std::string wanted = ref.value_or("HEAD");
  if (!isGit_) {
    if (wanted == "HEAD") return std::nullopt;
    throw InputError("`" + wanted +
                     "` cannot be resolved: the repository is a plain folder, not git");
  }

  Strings names{wanted};
  if (ref) names.push_back("origin/" + wanted);
  std::string complaint;
  for (const auto& name : names) {
    const Finished found = git::run(
        path_, {"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
    // An argument ends at a NUL, and `^REF` asks for all but that commit.
    const bool namesOneCommit = !contains(name, '\0') && !found.output.starts_with('^');
    if (found.ok() && namesOneCommit) return std::string(trim(found.output));
    if (!found.errors.empty()) complaint = ": " + found.complaint();
  }
  throw InputError("unknown ref: the repository has no commit `" + wanted + "`" + complaint);
}

bool Repository::has(const std::string& commit) const {
  return isGit_ && git::holdsCommit(path_, commit);
}

Strings Repository::uncommittedFiles() const {
  if (!isGit_) return {};
  const auto listedBy = [&](const Strings& arguments) {
    return split(git::run(path_, arguments).output, '\0');
  };
  Strings files = listedBy({"--no-optional-locks", "diff", "HEAD", "--name-only", "--no-renames",
                            "--ignore-submodules", "-z", "--"});
  // Elsewhere, a new file may be sweepd's own state.
  append(files, listedBy({"ls-files", "--others", "--exclude-standard", "-z", "--", "configs",
                          "sweepd", "benchmarks", "inferencex-e2e"}));
  std::erase(files, "");
  return files;
}

std::shared_ptr<const Revision> Repository::open(const std::optional<std::string>& commit) const {
  return commit ? openCommit(path_, *commit) : listFolder(path_, ignored_);
}

std::optional<std::string> Repository::mergeBase(const std::string& a, const std::string& b) const {
  return unlessEmpty(std::string(trim(git::run(path_, {"merge-base", a, b}).output)));
}

bool Repository::isAncestor(const std::string& older, const std::string& newer) const {
  return isGit_ && git::run(path_, {"merge-base", "--is-ancestor", older, newer}).ok();
}

std::string Repository::baseOfMerge(const std::string& head, const std::string& merge) const {
  // A rebase copies each commit with its author's date and its subject.
  const auto commitsOf = [&](const std::string& range) {
    const Strings log{"log", "--no-merges", "--max-count=250", "--format=%at %s", range, "--"};
    return split(trim(git::outputOf(path_, log)), '\n');
  };
  const Strings own = commitsOf(merge + ".." + head);
  const auto copies = std::ranges::mismatch(own, commitsOf(merge)).in1 - own.begin();
  return merge + "~" + std::to_string(std::max<std::ptrdiff_t>(copies, 1));
}

std::optional<std::string> Repository::beforeMerging(const std::string& commit,
                                                     const std::string& branch) const {
  const Strings newestFirst = words(
      git::run(path_, {"rev-list", "--first-parent", "--max-count=10000", branch, "--"}).output);
  const auto holdsCommit = [&](const std::string& own) { return isAncestor(commit, own); };
  const auto before = std::ranges::partition_point(newestFirst, holdsCommit);
  return before == newestFirst.end() ? std::nullopt : mergeBase(*before, commit);
}

std::string Repository::message(const std::string& commit) const {
  return git::outputOf(path_, {"log", "-1", "--format=%B", commit, "--"});
}

std::optional<TrialMerge> Repository::tryMerge(const std::string& a, const std::string& b) const {
  const Finished merge =
      git::run(path_, {"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", a, b});
  const Strings parts = split(merge.output, '\0');
  // git exits with 1 for a merge with conflicts.
  if (merge.code > 1 || parts.empty()) return std::nullopt;
  return TrialMerge{.tree = parts.front(), .conflicts = {parts.begin() + 1, parts.end()}};
}

std::string Repository::urlOf(const std::string& remote) const {
  return std::string(trim(git::run(path_, {"ls-remote", "--get-url", "--", remote}).output));
}

void Repository::fetch(const std::string& remote, const Strings& refspecs,
                       const std::optional<std::string>& header) const {
  Strings arguments{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--end-of-options",
                    remote};
  append(arguments, refspecs);
  Environment authorization;
  if (header) {
    authorization = {{"GIT_CONFIG_COUNT", "1"},
                     {"GIT_CONFIG_KEY_0", "http." + urlOf(remote) + ".extraHeader"},
                     {"GIT_CONFIG_VALUE_0", *header}};
  }
  const Finished fetched = git::run(path_, arguments, authorization);
  if (!fetched.ok()) throw std::runtime_error("git fetch: " + fetched.complaint());
}

}  // namespace sweepd
