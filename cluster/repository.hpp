#pragma once

#include <memory>

#include "cluster/process/child.hpp"
#include "recipes/catalog/tree.hpp"

namespace sweepd {

/// A commit, or a plain folder as it was when listed.
class Revision : public Tree {
 public:
  /// Names the content: the commit, or a digest of the folder.
  [[nodiscard]] virtual std::string id() const = 0;
  /// Writes every file, link, mode and submodule into the empty folder `destination`. Throws
  /// InputError when it cannot.
  virtual void copyTo(const fs::path& destination) const = 0;
};

/// Reads files in place and lists none, for `plan`, which must be quick in a large checkout.
std::shared_ptr<const Tree> openFolder(const fs::path& folder);

class Repository {
 public:
  /// `ignored` names folders inside a plain folder that are no part of it, such as sweepd's own
  /// state.
  explicit Repository(fs::path path, std::vector<fs::path> ignored = {});

  [[nodiscard]] bool isGit() const { return git_; }
  /// The commit of `ref`, or HEAD's for none; empty for a plain folder. Throws InputError for an
  /// unknown one.
  [[nodiscard]] std::string resolve(const std::string& ref) const;
  [[nodiscard]] bool has(const std::string& commit) const;
  /// The checkout as it is now, for an empty `commit`.
  [[nodiscard]] std::shared_ptr<const Revision> open(const std::string& commit) const;
  /// Empty when the two share no history.
  [[nodiscard]] std::string mergeBase(const std::string& a, const std::string& b) const;
  [[nodiscard]] bool isAncestor(const std::string& older, const std::string& newer) const;
  /// Where `branch` stood just before it took in `commit`; empty when that cannot be told.
  [[nodiscard]] std::string beforeMerging(const std::string& commit,
                                          const std::string& branch) const;
  [[nodiscard]] std::string message(const std::string& commit) const;
  /// The tree that merging `b` into `a` gives, with the paths that conflict; nothing when git
  /// cannot tell.
  [[nodiscard]] std::optional<std::pair<std::string, Strings>> merged(const std::string& a,
                                                                      const std::string& b) const;
  /// `header` is sent with HTTP requests, and stays out of the argument list.
  void fetch(const std::string& remote, const Strings& refspecs, const std::string& header) const;

 private:
  fs::path path_;
  std::vector<fs::path> ignored_;
  bool git_;
};

}  // namespace sweepd
