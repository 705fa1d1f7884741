#pragma once

#include <cstdint>
#include <vector>

namespace sweepd::tuning {

/// One value for each run. The requests within a run are not repeats.
using Samples = std::vector<double>;

Samples logarithmsOf(const Samples& values);

/// These three need at least one value.
double meanOf(const Samples& values);
double medianOf(Samples values);
/// About the mean.
double sumOfSquares(const Samples& values);
/// Needs two values.
double deviationOf(const Samples& values);

/// The value that Student's t exceeds with the probability `tail`.
double criticalT(double degreesOfFreedom, double tail);

/// The positions of the logarithms that lie far below their median. Real outliers are slow and
/// never fast. `usualDeviation` is that of like points.
std::vector<size_t> findSlowRuns(const Samples& logarithms, double usualDeviation);
Samples without(const Samples& values, const std::vector<size_t>& positions);

}  // namespace sweepd::tuning
