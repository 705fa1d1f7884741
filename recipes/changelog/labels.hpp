#pragma once

#include "recipes/catalog/catalog.hpp"

namespace sweepd {

/// What a pull request's labels ask of its sweep. Labels that mean nothing to sweepd are ignored.
struct LabelScope {
  std::string primary;  ///< empty when there is none
  bool trim = false;
  bool canary = false;
  bool failFast = false;
  bool allEvals = false;
  bool evalsOnly = false;
  bool fast = false;
};

bool isSweepLabel(const std::string& label);
/// Throws InputError for two primary labels.
LabelScope labelScope(const Strings& labels);

/// configs/ci-priority.yaml in both layouts. Without the file every row scores 1.
class PriorityPolicy {
 public:
  PriorityPolicy(const Catalog& catalog, Problems& problems);
  [[nodiscard]] double score(const Json& row, const Strings& labels) const;

 private:
  Json policy_;
};

}  // namespace sweepd
