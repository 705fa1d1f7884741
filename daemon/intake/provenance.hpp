#pragma once

#include "cluster/repository.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {

/// Tells the changes that merging the base branch brought from those that a pull request made
/// itself.
class Provenance {
 public:
  /// `bases` are refs that may name the base branch; those that do not resolve are ignored.
  Provenance(const Repository& repository, std::string head, const Strings& bases);

  /// The newest commit of the base branch that the head contains; empty when that cannot be told.
  [[nodiscard]] const std::string& base() const { return base_; }
  /// The head's file is exactly what merging the base into `measured` gives, with no conflict.
  bool cameFromBase(const std::string& measured, const std::string& path);
  /// Some files that the glob matches differ since `measured`, and each of them came from the base.
  bool allCameFromBase(const std::string& measured, const std::string& glob);

 private:
  struct Merge {
    std::map<std::string, std::string> measured;
    std::optional<std::map<std::string, std::string>> expected;
    Strings conflicts;
  };
  const Merge& mergeInto(const std::string& measured);

  const Repository& repository_;
  std::string head_;
  std::string base_;
  std::map<std::string, std::string> files_;
  std::map<std::string, Merge> merges_;
};

}  // namespace sweepd
