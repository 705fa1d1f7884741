#include "recipes/tuning/findings.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "recipes/tuning/steps.hpp"

namespace sweepd::tuning {
namespace {

/// Fixed beforehand, since each look is another chance of a false alarm.
constexpr std::array<int64_t, 3> kLooks{3, 5, 8};
constexpr double kErrorRate = 0.05;
constexpr double kSmallestChange = 0.03;
/// The group's usual noise counts as this many runs of each trial.
constexpr double kWeightOfGroup = 2;
constexpr size_t kFewestTrialsInGroup = 4;
/// A client that gives the same figure each time still leaves rounding errors.
constexpr double kLeastDeviation = 1e-9;

Samples sinceLastStep(const Samples& history) {
  const auto steps = findSteps(history);
  const size_t start = steps.empty() ? 0 : steps.back().position;
  return {history.begin() + static_cast<ptrdiff_t>(start), history.end()};
}

/// A trial in logarithms, with only the history that it needs.
Trial prepared(const Trial& trial) {
  const bool hasRepeats = std::max(trial.current.size(), trial.baseline.size()) >= kRunsForNoise;
  const bool usesHistory = !hasRepeats && trial.history.size() >= kRunsForNoise;
  return {logarithmsOf(trial.current), logarithmsOf(trial.baseline),
          usesHistory ? logarithmsOf(sinceLastStep(trial.history)) : Samples(), trial.group};
}

/// Only of groups that are large enough to tell.
std::map<std::string, double> usualDeviations(const std::vector<Trial>& trials) {
  std::map<std::string, Samples> deviations;
  std::map<std::string, size_t> sizes;
  for (const auto& trial : trials) {
    const size_t before = deviations[trial.group].size();
    for (const Samples* runs : {&trial.current, &trial.baseline, &trial.history}) {
      if (runs->size() >= kRunsForNoise) deviations[trial.group].push_back(deviationOf(*runs));
    }
    if (deviations[trial.group].size() > before) ++sizes[trial.group];
  }
  std::map<std::string, double> usual;
  for (const auto& [group, size] : sizes) {
    if (size >= kFewestTrialsInGroup) usual[group] = medianOf(deviations.at(group));
  }
  return usual;
}

/// The difference of two means of logarithms.
struct Difference {
  double value = 0;
  double standardError = 0;
  double degreesOfFreedom = 0;

  [[nodiscard]] double marginAt(double tail) const {
    return criticalT(degreesOfFreedom, tail) * standardError;
  }
};

Difference differenceIn(const Trial& trial, std::optional<double> usualDeviation) {
  double squares = usualDeviation ? kWeightOfGroup * *usualDeviation * *usualDeviation : 0;
  double degrees = usualDeviation ? kWeightOfGroup : 0;
  for (const Samples* runs : {&trial.current, &trial.baseline, &trial.history}) {
    if (runs->empty()) continue;
    squares += sumOfSquares(*runs);
    degrees += static_cast<double>(runs->size() - 1);
  }
  const double deviation = std::max(kLeastDeviation, std::sqrt(squares / degrees));
  const double weight = 1 / static_cast<double>(trial.current.size()) +
                        1 / static_cast<double>(trial.baseline.size());
  return {meanOf(trial.current) - meanOf(trial.baseline), deviation * std::sqrt(weight), degrees};
}

struct Standard {
  double threshold = 0;
  size_t trialCount = 0;
};

Finding findingOf(const Trial& trial, const Difference& difference, const Standard& standard) {
  const double ratePerLook = kErrorRate / kLooks.size();
  const double ratePerTrial = ratePerLook / static_cast<double>(standard.trialCount);
  const double size = std::abs(difference.value);
  const bool isChange = size > difference.marginAt(ratePerTrial / 2) &&
                        size >= std::min(kSmallestChange, standard.threshold);
  // One or two runs may all have been slow by chance, so it takes three to call a side slower.
  const bool fell = difference.value < 0;
  const Samples& slowerSide = fell ? trial.current : trial.baseline;
  const bool isRepeated = slowerSide.size() >= kRunsForNoise;
  // A threshold above the default one also raises what counts as a change.
  const bool matters = standard.threshold <= kDefaultThreshold ||
                       std::abs(std::expm1(difference.value)) > standard.threshold;
  if (isChange && isRepeated && matters) return fell ? Finding::Worse : Finding::Better;

  const double margin = difference.marginAt(ratePerLook);
  const bool isWithinThreshold = std::expm1(difference.value - margin) > -standard.threshold &&
                                 std::expm1(difference.value + margin) < standard.threshold;
  return isWithinThreshold ? Finding::Same : Finding::Undecided;
}

Estimate judgeTrial(const Trial& trial, std::optional<double> usualDeviation,
                    const Standard& standard) {
  const bool hasRepeats = std::max(trial.current.size(), trial.baseline.size()) >= kRunsForNoise;
  if (!hasRepeats && trial.history.empty()) return {};

  const double usual = usualDeviation.value_or(0);
  Estimate estimate{.noise = hasRepeats ? NoiseSource::Repeats : NoiseSource::History,
                    .slowInCurrent = findSlowRuns(trial.current, usual),
                    .slowInBaseline = findSlowRuns(trial.baseline, usual)};
  const Trial kept{without(trial.current, estimate.slowInCurrent),
                   without(trial.baseline, estimate.slowInBaseline),
                   without(trial.history, findSlowRuns(trial.history, usual))};
  const Difference difference = differenceIn(kept, usualDeviation);
  const double margin = difference.marginAt(kErrorRate / 2);
  estimate.interval = {std::expm1(difference.value - margin),
                       std::expm1(difference.value + margin)};
  estimate.finding = findingOf(trial, difference, standard);
  return estimate;
}

}  // namespace

std::string noiseGroupOf(const std::string& measure, int64_t concurrency) {
  constexpr int64_t kHighestLowConcurrency = 12;
  return measure + (concurrency <= kHighestLowConcurrency ? " low" : " high");
}

std::vector<Estimate> judgeTrials(const std::vector<Trial>& trials, double threshold) {
  std::vector<Trial> all;
  for (const auto& trial : trials) all.push_back(prepared(trial));
  const auto usual = usualDeviations(all);
  std::vector<Estimate> estimates;
  for (const auto& trial : all) {
    const auto ofGroup =
        usual.contains(trial.group) ? std::optional(usual.at(trial.group)) : std::nullopt;
    estimates.push_back(judgeTrial(trial, ofGroup, {threshold, all.size()}));
  }
  return estimates;
}

std::optional<int64_t> nextLook(int64_t runs) {
  const auto* const look = std::ranges::upper_bound(kLooks, runs);
  return look == kLooks.end() ? std::nullopt : std::optional(*look);
}

}  // namespace sweepd::tuning
