#pragma once

#include "api/views/runs.hpp"

namespace sweepd::views {

/// It has at least one of its two results.
struct ResultPair {
  std::optional<PointResult> current;
  std::optional<PointResult> baseline;

  [[nodiscard]] const PointResult& either() const;
};

/// Those of `current` in their order, then what only `baseline` has. A result is paired with the
/// first of these that exists:
/// 1. the same arm, whatever its image;
/// 2. for an experiment, the arm that it changes;
/// 3. the same topology, where each side has only one arm of it.
std::vector<ResultPair> pairResults(std::vector<PointResult> current,
                                    const std::vector<PointResult>& baseline);

}  // namespace sweepd::views
