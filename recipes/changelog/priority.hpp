#pragma once

#include "recipes/catalog/catalog.hpp"

namespace sweepd {

/// configs/ci-priority.yaml in both layouts. Without the file every row scores 1.
class PriorityPolicy {
 public:
  PriorityPolicy(const Catalog& catalog, Problems& problems);

  [[nodiscard]] double score(const Row& row, const Strings& labels) const;

 private:
  Json policy_;
};

}  // namespace sweepd
