#pragma once

#include "recipes/tuning/samples.hpp"

namespace sweepd::tuning {

/// A lasting change of level in a series.
struct Step {
  size_t position = 0;  ///< of the first value at the new level
  double change = 0;    ///< as a share of the level before
};

/// `values` are positive, and oldest first. A step shows once three values have followed it.
std::vector<Step> findSteps(const Samples& values);

}  // namespace sweepd::tuning
