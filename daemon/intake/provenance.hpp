#pragma once

#include <map>
#include <optional>

#include "daemon/git/repository.hpp"

namespace sweepd {

/// Tells the changes that merging the base branch brought from those that a pull request made
/// itself. In a plain folder, which has no commits, nothing came from the base.
class Provenance {
 public:
  using Commit = std::optional<std::string>;

  /// `baseRefs` may name the base branch. Those that do not resolve are ignored.
  Provenance(const Repository& repository, Commit head, const Strings& baseRefs);

  /// The newest commit of the base branch that the head contains, if that can be told.
  [[nodiscard]] const Commit& base() const { return base_; }

  /// The head's file is exactly what merging the base into `measured` gives, with no conflict.
  bool cameFromBase(const Commit& measured, const std::string& path);
  /// Some files that the glob matches differ since `measured`, and each of them came from the base.
  bool allCameFromBase(const Commit& measured, const std::string& glob);

 private:
  using Files = std::map<std::string, std::string>;

  /// The base, merged into the measured commit.
  struct Merge {
    Files before;
    Files after;
    Strings conflicts;
  };

  const std::optional<Merge>& mergeInto(const Commit& measured);

  const Repository& repository_;
  Commit head_;
  Commit base_;
  Files headFiles_;
  std::map<Commit, std::optional<Merge>> merges_;
};

}  // namespace sweepd
