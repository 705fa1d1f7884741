#pragma once

#include <optional>
#include <string>

#include "recipes/base/names.hpp"
#include "recipes/tuning/samples.hpp"

namespace sweepd::tuning {

/// A change of less than this share does not matter.
inline constexpr double kDefaultThreshold = 0.05;

enum class Finding { Better, Worse, Same, Undecided };

constexpr auto namesOf(Finding /*tag*/) {
  using enum Finding;
  return std::to_array<Named<Finding>>(
      {{Better, "better"}, {Worse, "worse"}, {Same, "same"}, {Undecided, "undecided"}});
}

enum class NoiseSource { Repeats, History };

constexpr auto namesOf(NoiseSource /*tag*/) {
  return std::to_array<Named<NoiseSource>>(
      {{NoiseSource::Repeats, "repeats"}, {NoiseSource::History, "history"}});
}

/// One measure of one point on two sides. Values are positive, and more is better.
struct Trial {
  Samples current;
  Samples baseline;
  /// Other runs of the point, oldest first. They tell its noise and not its level.
  Samples history;
  /// Trials of one group are about as noisy as each other.
  std::string group;
};

/// Short runs at a low concurrency are much noisier than the rest.
std::string noiseGroupOf(const std::string& measure, int64_t concurrency);

/// Of the change, as shares of the baseline, at 95% confidence.
struct Interval {
  double low = 0;
  double high = 0;
};

struct Estimate {
  Finding finding = Finding::Undecided;
  /// Both are absent while the noise is unknown.
  std::optional<NoiseSource> noise;
  std::optional<Interval> interval;
  /// The positions of the runs that were set aside.
  std::vector<size_t> slowInCurrent;
  std::vector<size_t> slowInBaseline;
};

/// With fewer runs on both sides, only a point's history tells its noise.
inline constexpr size_t kRunsForNoise = 3;

/// Judges all trials of a comparison together, so that many points raise no more false alarms than
/// one. docs/tuning.md has the method.
std::vector<Estimate> judgeTrials(const std::vector<Trial>& trials, double threshold);

/// How many runs a side to have next, for a point that is undecided with `runs`. Nothing after the
/// last look.
std::optional<int64_t> nextLook(int64_t runs);

}  // namespace sweepd::tuning
