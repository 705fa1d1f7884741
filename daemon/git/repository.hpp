#pragma once

#include <optional>

#include "daemon/git/revision.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {

/// What merging one commit into another would give.
struct TrialMerge {
  std::string tree;
  Strings conflicts;
};

/// The configured repository: a clone, or a plain folder that has no commits.
class Repository {
 public:
  /// `ignored` names what is no part of a plain folder, such as sweepd's own state.
  explicit Repository(std::filesystem::path path, std::vector<std::filesystem::path> ignored = {});

  [[nodiscard]] bool isGit() const { return isGit_; }

  /// The commit of `ref`, or of HEAD without one, and nothing for a plain folder. Throws InputError
  /// for an unknown ref.
  [[nodiscard]] std::optional<std::string> resolve(const std::optional<std::string>& ref) const;
  [[nodiscard]] bool has(const std::string& commit) const;
  /// The files that differ from HEAD, and new ones in the folders of recipes.
  [[nodiscard]] Strings uncommittedFiles() const;
  /// Without a commit, the checkout as it is now.
  [[nodiscard]] std::shared_ptr<const Revision> open(
      const std::optional<std::string>& commit) const;

  /// Nothing when the two share no history.
  [[nodiscard]] std::optional<std::string> mergeBase(const std::string& a,
                                                     const std::string& b) const;
  [[nodiscard]] bool isAncestor(const std::string& older, const std::string& newer) const;
  /// Names where the base branch stood before a merge, a squash or a rebase brought `head` in.
  [[nodiscard]] std::string baseOfMerge(const std::string& head, const std::string& merge) const;
  /// Where `branch` stood just before it took in `commit`, if that can be told.
  [[nodiscard]] std::optional<std::string> beforeMerging(const std::string& commit,
                                                         const std::string& branch) const;
  [[nodiscard]] std::string message(const std::string& commit) const;
  /// Nothing when git cannot tell.
  [[nodiscard]] std::optional<TrialMerge> tryMerge(const std::string& a,
                                                   const std::string& b) const;

  [[nodiscard]] std::string urlOf(const std::string& remote) const;
  /// `header` is sent to the remote's own URL alone, and stays out of the argument list.
  void fetch(const std::string& remote, const Strings& refspecs,
             const std::optional<std::string>& header) const;

 private:
  std::filesystem::path path_;
  std::vector<std::filesystem::path> ignored_;
  bool isGit_;
};

}  // namespace sweepd
