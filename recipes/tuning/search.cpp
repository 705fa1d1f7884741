#include "recipes/tuning/search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace sweepd::tuning {
namespace {

constexpr size_t kMostProbes = 30;
constexpr double kNarrowBracket = 1.04;
constexpr double kStride = 2;
constexpr double kStrideFromGuess = 1.25;
constexpr double kStrideOnSharedServer = 4;
constexpr int64_t kMostPartsOfBracket = 4;
constexpr int kAgreeingRuns = 2;

struct Votes {
  int met = 0;
  int missed = 0;
};

using Tally = std::map<int64_t, Votes>;

Tally tallyOf(const std::vector<Probe>& probes) {
  Tally tally;
  for (const auto& [conc, outcome] : probes) {
    if (outcome == ProbeOutcome::Met) ++tally[conc].met;
    if (outcome == ProbeOutcome::Missed) ++tally[conc].missed;
    if (outcome == ProbeOutcome::Overloaded) tally[conc].missed += kAgreeingRuns;
  }
  return tally;
}

Bracket bracketOf(const Tally& tally) {
  Bracket bracket;
  for (const auto& [conc, votes] : tally) {
    if (votes.met > votes.missed) bracket = {.met = conc};
    if (votes.missed > votes.met && !bracket.missed) bracket.missed = conc;
  }
  return bracket;
}

int64_t scaled(int64_t conc, double factor) {
  return std::llround(static_cast<double>(conc) * factor);
}
double ratioOf(int64_t high, int64_t low) {
  return static_cast<double>(high) / static_cast<double>(low);
}
int64_t geometricMean(int64_t low, int64_t high) {
  return scaled(low, std::sqrt(ratioOf(high, low)));
}

std::set<int64_t> firstProbes(const SearchPlan& plan, Pace pace) {
  const auto inRange = [&](int64_t conc) { return std::clamp(conc, plan.lowest, plan.highest); };
  const int64_t start = inRange(plan.guess.value_or(geometricMean(plan.lowest, plan.highest)));
  if (pace == Pace::OneAtATime) return {start};
  const double stride = plan.guess ? kStrideFromGuess : kStrideOnSharedServer;
  return {inRange(scaled(start, 1 / stride)), start, inRange(scaled(start, stride))};
}

/// Looks for the bracket's missing end. Nothing at the end of the range.
std::set<int64_t> widen(const SearchPlan& plan, const Tally& tally, const Bracket& bracket) {
  const bool isNearGuess = plan.guess && tally.size() <= 2;
  const double stride = isNearGuess ? kStrideFromGuess : kStride;
  if (bracket.met && *bracket.met < plan.highest) {
    return {std::clamp(scaled(*bracket.met, stride), *bracket.met + 1, plan.highest)};
  }
  if (bracket.missed && *bracket.missed > plan.lowest) {
    return {std::clamp(scaled(*bracket.missed, 1 / stride), plan.lowest, *bracket.missed - 1)};
  }
  return {};
}

/// Nothing once the bracket is narrow.
std::set<int64_t> divide(int64_t met, int64_t missed, Pace pace) {
  const double ratio = ratioOf(missed, met);
  if (missed - met <= 1 || ratio <= kNarrowBracket) return {};
  const auto partsNeeded =
      static_cast<int64_t>(std::ceil(std::log(ratio) / std::log(kNarrowBracket)));
  const int64_t parts = pace == Pace::OneAtATime ? 2 : std::min(partsNeeded, kMostPartsOfBracket);
  std::set<int64_t> between;
  for (int64_t part = 1; part < parts; ++part) {
    between.insert(
        std::clamp(scaled(met, std::pow(ratio, ratioOf(part, parts))), met + 1, missed - 1));
  }
  return between;
}

std::set<int64_t> tiesIn(const Tally& tally, const Bracket& bracket) {
  std::set<int64_t> ties;
  for (const auto& [conc, votes] : tally) {
    const bool isInBracket =
        conc > bracket.met.value_or(0) && conc < bracket.missed.value_or(INT64_MAX);
    if (votes.met == votes.missed && isInBracket) ties.insert(conc);
  }
  return ties;
}

/// A majority that flips at one of them opens the bracket again.
std::set<int64_t> unconfirmedEnds(const Tally& tally, const Bracket& bracket) {
  std::set<int64_t> ends;
  if (bracket.met && tally.at(*bracket.met).met < kAgreeingRuns) ends.insert(*bracket.met);
  if (bracket.missed && tally.at(*bracket.missed).missed < kAgreeingRuns)
    ends.insert(*bracket.missed);
  return ends;
}

std::set<int64_t> nextProbes(const SearchPlan& plan, const Tally& tally, Pace pace) {
  if (tally.empty()) return firstProbes(plan, pace);
  const Bracket bracket = bracketOf(tally);
  if (auto ties = tiesIn(tally, bracket); !ties.empty()) return ties;
  const auto unexplored = bracket.met && bracket.missed
                              ? divide(*bracket.met, *bracket.missed, pace)
                              : widen(plan, tally, bracket);
  return unexplored.empty() ? unconfirmedEnds(tally, bracket) : unexplored;
}

SearchStop stopAt(const Bracket& bracket) {
  if (!bracket.met) return SearchStop::NonePasses;
  return bracket.missed ? SearchStop::Converged : SearchStop::NoneFails;
}

}  // namespace

SearchState advanceSearch(const SearchPlan& plan, const std::vector<Probe>& probes, Pace pace) {
  const auto any = [&](ProbeOutcome outcome) {
    return std::ranges::count(probes, outcome, &Probe::outcome) > 0;
  };
  const Tally tally = tallyOf(probes);
  const Bracket bracket = bracketOf(tally);
  if (any(ProbeOutcome::Pending)) return {bracket};
  if (any(ProbeOutcome::Failed)) return {.bracket = bracket, .stop = SearchStop::Failed};
  if (any(ProbeOutcome::Cancelled)) return {.bracket = bracket, .stop = SearchStop::Cancelled};

  const auto next = nextProbes(plan, tally, pace);
  if (next.empty()) return {.bracket = bracket, .stop = stopAt(bracket)};
  if (probes.size() + next.size() > kMostProbes)
    return {.bracket = bracket, .stop = SearchStop::Budget};
  return {bracket, {next.begin(), next.end()}};
}

std::optional<int64_t> guessFrom(const std::vector<Probe>& earlier) {
  const Bracket bracket = bracketOf(tallyOf(earlier));
  if (!bracket.met || !bracket.missed) return std::nullopt;
  return geometricMean(*bracket.met, *bracket.missed);
}

}  // namespace sweepd::tuning
