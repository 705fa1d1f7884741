#include "recipes/tuning/steps.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace sweepd::tuning {
namespace {

constexpr size_t kValuesAfter = 3;
constexpr size_t kFewestBefore = 5;
constexpr size_t kMostBefore = 24;
constexpr double kSmallestStep = 0.03;
constexpr double kFalseStepRate = 0.001;

Samples sliceOf(const Samples& values, size_t first, size_t end) {
  return {values.begin() + static_cast<ptrdiff_t>(first),
          values.begin() + static_cast<ptrdiff_t>(end)};
}

/// Takes and gives logarithms.
std::optional<double> shiftBetween(const Samples& earlier, const Samples& later) {
  const Samples usual = without(earlier, findSlowRuns(earlier, 0));
  const double level = meanOf(usual);
  const bool allRose = std::ranges::min(later) - level > kSmallestStep;
  const bool allFell = level - std::ranges::max(later) > kSmallestStep;
  if (!allRose && !allFell) return std::nullopt;

  const auto count = static_cast<double>(usual.size());
  const double error = deviationOf(usual) * std::sqrt(1 / count + 1.0 / kValuesAfter);
  const double shift = medianOf(later) - level;
  const bool isBeyondNoise = std::abs(shift) > criticalT(count - 1, kFalseStepRate / 2) * error;
  return isBeyondNoise ? std::optional(shift) : std::nullopt;
}

}  // namespace

std::vector<Step> findSteps(const Samples& values) {
  const Samples logarithms = logarithmsOf(values);
  std::vector<Step> steps;
  size_t levelStart = 0;
  for (size_t position = 0; position + kValuesAfter <= values.size(); ++position) {
    const size_t earlier = std::min(position - levelStart, kMostBefore);
    if (earlier < kFewestBefore) continue;
    const auto shift = shiftBetween(sliceOf(logarithms, position - earlier, position),
                                    sliceOf(logarithms, position, position + kValuesAfter));
    if (!shift) continue;
    steps.push_back({position, std::expm1(*shift)});
    levelStart = position;
  }
  return steps;
}

}  // namespace sweepd::tuning
