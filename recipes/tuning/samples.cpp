#include "recipes/tuning/samples.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "recipes/base/check.hpp"
#include "recipes/base/text.hpp"

namespace sweepd::tuning {

Samples logarithmsOf(const Samples& values) {
  Samples logarithms;
  for (const double value : values) logarithms.push_back(std::log(value));
  return logarithms;
}

double meanOf(const Samples& values) {
  SWEEPD_CHECK(!values.empty());
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double medianOf(Samples values) {
  SWEEPD_CHECK(!values.empty());
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

double sumOfSquares(const Samples& values) {
  const double mean = meanOf(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

double deviationOf(const Samples& values) {
  SWEEPD_CHECK(values.size() > 1);
  return std::sqrt(sumOfSquares(values) / static_cast<double>(values.size() - 1));
}

double criticalT(double degreesOfFreedom, double tail) {
  return quantile(complement(boost::math::students_t(degreesOfFreedom), tail));
}

std::vector<size_t> findSlowRuns(const Samples& logarithms, double usualDeviation) {
  constexpr size_t kFewestRuns = 3;
  constexpr double kLeastLoss = 0.10;
  constexpr double kDeviations = 4;
  std::vector<size_t> slow;
  if (logarithms.size() < kFewestRuns) return slow;
  const double limit = medianOf(logarithms) - std::max(kLeastLoss, kDeviations * usualDeviation);
  for (size_t i = 0; i < logarithms.size(); ++i) {
    if (logarithms[i] < limit) slow.push_back(i);
  }
  return slow;
}

Samples without(const Samples& values, const std::vector<size_t>& positions) {
  Samples kept;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!contains(positions, i)) kept.push_back(values[i]);
  }
  return kept;
}

}  // namespace sweepd::tuning
