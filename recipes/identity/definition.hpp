#pragma once

#include "recipes/launch/launch.hpp"

namespace sweepd {

/// The files that say what a point is: its script, and those that its launch's commands name. A
/// change to one of them is never reused unless someone accepts it.
class Definition {
 public:
  /// `variables` are those that the commands get.
  Definition(const Launch& launch, const Row& row, const Environment& variables);

  /// `path` starts at the project's root.
  [[nodiscard]] bool includes(const std::string& path) const;

 private:
  Strings patterns_;
};

}  // namespace sweepd
