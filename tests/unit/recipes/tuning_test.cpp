// The simulations print the figures of docs/tuning.md.
#include <gmock/gmock.h>

#include <cmath>
#include <iostream>
#include <random>

#include "recipes/base/format.hpp"
#include "recipes/tuning/findings.hpp"
#include "recipes/tuning/search.hpp"
#include "recipes/tuning/steps.hpp"

namespace sweepd::tuning {
namespace {

/// After InferenceX's nightly runs: each point has a deviation of its own, and a few runs are far
/// too slow.
class ProductionNoise {
 public:
  double drawDeviation() {
    const double spread = normal_(random_);
    // 0.16% at the 10th percentile, 0.6% at the median and 1.9% at the 90th.
    return 0.006 * std::exp(spread * (spread < 0 ? 1.03 : 0.90));
  }

  double drawRun(double deviation) {
    const double loss = uniform() < 0.02 ? 0.20 + 0.36 * uniform() : 0;
    return std::exp(deviation * normal_(random_)) * (1 - loss);
  }

  double uniform() { return std::uniform_real_distribution<double>()(random_); }

 private:
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

constexpr size_t kSweepPoints = 40;

/// As `compare --confirm` goes about it. Each point has two measures, and `levels` of the current
/// side.
std::vector<Finding> confirmSweep(ProductionNoise& noise, const Samples& levels) {
  std::vector<Trial> trials(2 * levels.size());
  Samples deviations;
  for (size_t i = 0; i < trials.size(); ++i) {
    trials[i].group =
        noiseGroupOf(i % 2 == 0 ? "throughput" : "interactivity", static_cast<int64_t>(i / 2));
    deviations.push_back(i % 2 == 0 ? noise.drawDeviation() : deviations.back());
  }
  std::vector<Finding> findings(levels.size(), Finding::Undecided);
  for (auto look = nextLook(0); look; look = nextLook(*look)) {
    for (size_t i = 0; i < trials.size(); ++i) {
      while (findings[i / 2] == Finding::Undecided && std::ssize(trials[i].current) < *look) {
        trials[i].current.push_back(levels[i / 2] * noise.drawRun(deviations[i]));
        trials[i].baseline.push_back(noise.drawRun(deviations[i]));
      }
    }
    const auto estimates = judgeTrials(trials, kDefaultThreshold);
    for (size_t point = 0; point < levels.size(); ++point) {
      const std::array both{estimates[2 * point].finding, estimates[2 * point + 1].finding};
      for (const Finding graver :
           {Finding::Same, Finding::Undecided, Finding::Better, Finding::Worse}) {
        if (contains(both, graver)) findings[point] = graver;
      }
    }
  }
  return findings;
}

TEST(Findings, RarelyAlarmOnUnchangedSweepsAndFindFallsOfEightPercent) {
  constexpr int kSweeps = 1000;
  constexpr size_t kFallen = 4;
  ProductionNoise noise;
  Samples fallen(kSweepPoints, 1);
  for (size_t i = 0; i < kFallen; ++i) fallen[i * kSweepPoints / kFallen] = 0.92;
  int alarms = 0;
  int found = 0;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    if (contains(confirmSweep(noise, Samples(kSweepPoints, 1)), Finding::Worse)) ++alarms;
    const auto findings = confirmSweep(noise, fallen);
    for (size_t i = 0; i < kSweepPoints; ++i) {
      if (fallen[i] < 1 && findings[i] == Finding::Worse) ++found;
    }
  }
  std::cout << fmt::format("simulated: {} of {} sweeps alarm; {} of {} falls found\n", alarms,
                           kSweeps, found, kFallen * kSweeps);
  EXPECT_LE(alarms, 0.05 * kSweeps);
  EXPECT_GE(found, 0.95 * kFallen * kSweeps);
}

Estimate judgeOne(const Trial& trial) { return judgeTrials({trial}, kDefaultThreshold).at(0); }

TEST(Findings, NeedThreeRunsToCallASideSlower) {
  EXPECT_FALSE(judgeOne({{50}, {100}}).noise);
  EXPECT_EQ(judgeOne({{80, 81, 80}, {100}}).finding, Finding::Worse);
  EXPECT_EQ(judgeOne({{80}, {100, 101, 100}}).finding, Finding::Undecided);
  EXPECT_EQ(judgeOne({{100, 101, 100}, {80}}).finding, Finding::Undecided);
  EXPECT_EQ(judgeOne({{100, 100, 100}, {80, 80, 80}}).finding, Finding::Better);
  EXPECT_EQ(judgeOne({{100, 100, 100}, {100, 100, 100}}).finding, Finding::Same);
}

TEST(Findings, TakeNoiseFromHistoryAndSetSlowRunsAside) {
  const Samples history{100, 100.5, 99.6, 60, 100.2, 99.9};
  EXPECT_EQ(judgeOne({{100.3}, {100}, history}).finding, Finding::Same);
  EXPECT_EQ(judgeOne({{70}, {100}, history}).finding, Finding::Undecided);
  EXPECT_EQ(judgeOne({{70}, {100}, history}).noise, NoiseSource::History);

  const Estimate withOutlier = judgeOne({{100, 60, 100.4}, {100, 100.3, 99.8}});
  EXPECT_EQ(withOutlier.finding, Finding::Same);
  EXPECT_THAT(withOutlier.slowInCurrent, testing::ElementsAre(1));
}

TEST(Steps, AreLastingChangesAndNotSlowRuns) {
  const auto steps = findSteps({100, 101, 99, 100, 60, 100, 101, 110, 111, 109, 110, 80, 79, 110});
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].position, 7);
  EXPECT_NEAR(steps[0].change, 0.1, 0.01);
}

struct SearchRun {
  SearchState state;
  size_t runs = 0;
  size_t rounds = 0;
};

SearchRun runSearch(const SearchPlan& plan, const std::function<ProbeOutcome(int64_t)>& measure,
                    Pace pace = Pace::OneAtATime) {
  std::vector<Probe> probes;
  for (size_t rounds = 0;; ++rounds) {
    const SearchState state = advanceSearch(plan, probes, pace);
    if (state.stop) return {state, probes.size(), rounds};
    for (const int64_t conc : state.next) probes.push_back({conc, measure(conc)});
  }
}

struct SearchCase {
  const char* name;
  double slope;  ///< of the latency against concurrency, log-log
  bool hasGuess;
  size_t mostRuns;
};

TEST(Search, EndsWithinFivePercentNineTimesInTen) {
  constexpr int kSearches = 3000;
  for (const SearchCase& each : {SearchCase{"TPOT", 0.31, false, 14},
                                 {"TPOT with history", 0.31, true, 10},
                                 {"cliff", 1000, false, 14},
                                 {"cliff with history", 1000, true, 10}}) {
    ProductionNoise noise;
    int close = 0;
    Samples runs;
    for (int search = 0; search < kSearches; ++search) {
      const double limit = 16 * std::pow(32, noise.uniform());
      const double deviation = noise.drawDeviation();
      SearchPlan plan{.lowest = 1, .highest = 1024};
      if (each.hasGuess) plan.guess = std::llround(limit * std::pow(1.5, 2 * noise.uniform() - 1));
      const SearchRun run = runSearch(plan, [&](int64_t conc) {
        const double latency =
            std::pow(static_cast<double>(conc) / limit, each.slope) / noise.drawRun(deviation);
        return latency <= 1 ? ProbeOutcome::Met : ProbeOutcome::Missed;
      });
      const auto answer = static_cast<double>(run.state.bracket.met.value_or(0));
      if (std::abs(answer / std::floor(limit) - 1) <= 0.05) ++close;
      runs.push_back(static_cast<double>(run.runs));
    }
    std::cout << fmt::format("simulated: {}: {} of {} within 5%, median {} runs\n", each.name,
                             close, kSearches, medianOf(runs));
    EXPECT_GE(close, 0.9 * kSearches) << each.name;
    EXPECT_LE(medianOf(runs), each.mostRuns) << each.name;
  }
}

TEST(Search, SaysWhyItStopped) {
  const SearchPlan plan{.lowest = 2, .highest = 64};
  const auto always = [&](ProbeOutcome outcome) {
    return runSearch(plan, [=](int64_t /*conc*/) { return outcome; }).state;
  };
  EXPECT_EQ(always(ProbeOutcome::Met).stop, SearchStop::NoneFails);
  EXPECT_EQ(always(ProbeOutcome::Met).bracket.met, 64);
  EXPECT_EQ(always(ProbeOutcome::Overloaded).stop, SearchStop::NonePasses);
  EXPECT_EQ(always(ProbeOutcome::Overloaded).bracket.missed, 2);
  EXPECT_EQ(always(ProbeOutcome::Failed).stop, SearchStop::Failed);
}

TEST(Search, StartsFewerServersWhereTheyAreShared) {
  const SearchPlan plan{.lowest = 1, .highest = 512};
  const auto upTo = [](int64_t conc) {
    return conc <= 37 ? ProbeOutcome::Met : ProbeOutcome::Missed;
  };
  const SearchRun shared = runSearch(plan, upTo, Pace::SeveralAtOnce);
  EXPECT_EQ(shared.state.bracket.met, 37);
  EXPECT_LT(shared.rounds, runSearch(plan, upTo).rounds);
}

}  // namespace
}  // namespace sweepd::tuning
