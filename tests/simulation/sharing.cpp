#include "tests/simulation/sharing.hpp"

#include <iostream>
#include <random>

#include "store/queries/sweeps.hpp"
#include "tests/simulation/rig.hpp"
#include "tests/support/memory_tree.hpp"

namespace sweepd::simulation {
namespace {

constexpr Duration kSharingTick = 30s;
constexpr int64_t kGpusOfJob = 8;
constexpr int64_t kGreensLimit = 16;
constexpr int64_t kBluesLimitOnSmall = 8;
/// Of run times, around each point's own mean.
constexpr double kNoise = 0.1;
/// One point of priority takes half an hour to outgrow, and a job may then wait for two others.
constexpr Duration kLongestWithoutTurn = 2h;
constexpr double kShareTolerance = 0.05;
constexpr double kWorstMedianError = 0.1;

/// What the seeds came to.
struct Figures {
  std::vector<double> blueShares;
  Duration longestWithoutTurn{};
  std::vector<double> costErrors;
  std::vector<double> endErrors;
  std::vector<double> minutesOffStart;
};

double quantile(std::vector<double> values, double part) {
  std::ranges::sort(values);
  return values.at(static_cast<size_t>(part * static_cast<double>(values.size() - 1)));
}

double errorOf(Seconds expected, Seconds actual) { return std::abs(expected / actual - 1); }

class SharedFleet {
 public:
  SharedFleet(uint64_t seed, Figures& figures)
      : random_(seed),
        figures_(figures),
        slurm_(rig_.addCluster("lab", {{"main", {"n1", "n2", "n3", "n4", "n5", "n6"}},
                                       {"small", {"s1", "s2"}}})
                   .slurm) {
    rig_.configure(fmt::format(R"(
teams:
  red: {{account: red}}
  blue: {{account: blue, weight: 2, pools: {{small: {{max-gpus: {}}}}}}}
  green: {{account: green, max-gpus: {}}}
clusters:
  lab:
    backend: slurm
    work-dir: {}
    pools:
      h200: {{partition: main, nodes: 6}}
      small: {{partition: small, nodes: 2, runners: [h200]}}
)",
                               kBluesLimitOnSmall, kGreensLimit, kWorkDir));
    rig_.writeRecipes(
        entryOf("short", "{tp: 1, conc-start: 1, conc-end: 32}") +
        entryOf("long",
                "{tp: 4, conc-start: 1, conc-end: 16}, {tp: 8, conc-start: 1, conc-end: 16}") +
        entryOf("shared", "{tp: 2, conc-list: [1, 2, 4]}"));
    rig_.world.courseOf = [this](const Spec& spec, const std::string& /*node*/) {
      return courseOf(spec);
    };
    slurm_.noteRunning = [this](const Spec& spec, Duration interval) {
      const TeamName team = teams_.at(SweepId(std::stoll(spec.env.at("GITHUB_RUN_ID"))));
      nodeTimes_[team] += interval;
      lastRanAt_[team] = rig_.world.now;
    };
  }

  /// Red keeps four times as many sweeps open as blue, which has twice the weight.
  void competeByWeight() {
    setHold("small", true);
    keepBusy({{"red", 20}, {"blue", 5}}, 6h);
    nodeTimes_.clear();
    keepBusy({{"red", 20}, {"blue", 5}}, 6h);
    const double share = Seconds(nodeTimes_["blue"]) / (nodeTimes_["blue"] + nodeTimes_["red"]);
    figures_.blueShares.push_back(share);
    require(std::abs(share - 2.0 / 3) < kShareTolerance,
            fmt::format("blue got {:.2f} of the pool", share));
    setHold("small", false);
  }

  /// Red asks for more than there is, at a higher priority.
  void competeAgainstPriority() {
    priorities_["red"] = 1;
    lastRanAt_["green"] = rig_.world.now;
    keepBusy({{"red", 8}, {"blue", 2}, {"green", 2}}, 5h);
    priorities_.clear();
    // Alone, the others run into their limits.
    cancelAllOf("red");
    keepBusy({{"blue", 3}, {"green", 3}}, 2h);
    require(mostOfGreen_ == kGreensLimit && mostOfBlueOnSmall_ == kBluesLimitOnSmall,
            fmt::format("at most, green held {} GPUs, and blue {} of the small pool", mostOfGreen_,
                        mostOfBlueOnSmall_));
  }

  /// Each newcomer gets a dry run, and nothing is submitted after it.
  void checkEstimates() {
    for (const std::string team : {"red", "blue", "green"}) {
      const Json body{{"keys", {anyKey()}}};
      const Estimate estimate = estimateOf(body, team);
      const Time askedAt = rig_.world.now;
      const SweepId id = submit(body, team);
      while (sweepNamed(id).isActive()) tick();
      if (!estimate.gpuTime || !estimate.times.startAt || !estimate.times.finishAt)
        return require(false, "a sweep with a history has no estimate");

      const SweepStatus status = sweepNamed(id).status;
      figures_.costErrors.push_back(errorOf(*estimate.gpuTime, status.gpuTime));
      figures_.endErrors.push_back(
          errorOf(*estimate.times.finishAt - askedAt, status.endedAt.value() - askedAt));
      figures_.minutesOffStart.push_back(
          std::abs(Seconds(*estimate.times.startAt - firstStartOf(id)) / 1min));
      keepBusy({{"red", 2}, {"blue", 1}, {"green", 1}}, 20min);
    }
  }

  [[nodiscard]] const Strings& violations() const { return rig_.world.violations; }

 private:
  void require(bool holds, const std::string& violation) {
    if (!holds) rig_.world.violations.push_back(violation);
  }

  Course courseOf(const Spec& spec) {
    const double conc = static_cast<double>(spec.steps.front().conc.value_or(1));
    const double minutes = (spec.env.at("RECIPE_KEY") == "long" ? 12 : 4) + 2 * std::log2(conc);
    const double factor = std::lognormal_distribution(0.0, kNoise)(random_);
    const auto noisy = [&](double usual) {
      return std::chrono::round<Duration>(usual * factor * Seconds(1min));
    };
    return {.untilReady = noisy(4), .perStep = noisy(minutes)};
  }

  std::string anyKey() { return Strings{"short", "long", "long", "shared"}.at(random_() % 4); }

  Sweep sweepNamed(SweepId id) {
    return rig_.read([&](Database& db) { return db.get(id); });
  }

  Time firstStartOf(SweepId id) {
    return rig_.read([&](Database& db) {
      return db.scalar<Time>("SELECT min(started_at) FROM attempts WHERE sweep_id = ?", id);
    });
  }

  Estimate estimateOf(Json body, const std::string& team) {
    body["dry_run"] = true;
    const Submitted planned = rig_.daemon().sweeps.submit(body, {.team = team});
    return rig_.read([&](Database& db) {
      return rig_.daemon().fleet.estimate(db, planned.sweep, planned.plannedPoints.value());
    });
  }

  SweepId submit(const Json& body, const std::string& team) {
    const SweepId id = rig_.daemon().sweeps.submit(body, {.team = team}).sweep.id;
    teams_[id] = team;
    return id;
  }

  std::vector<Sweep> activeSweepsOf(const std::string& team) {
    return rig_.read(
        [&](Database& db) { return db.select<Sweep>("WHERE ended_at = 0 AND team = ?", team); });
  }

  void cancelAllOf(const std::string& team) {
    for (const auto& sweep : activeSweepsOf(team))
      rig_.daemon().sweeps.cancel(sweep.id, {.team = team});
  }

  void setHold(const std::string& pool, bool isOn) {
    const HoldScope scope{HoldScope::Kind::Pool, pool};
    if (isOn) return rig_.daemon().fleet.hold(scope, HoldMode::Paused, std::nullopt, {});
    rig_.daemon().fleet.resume(scope, {});
  }

  void keepBusy(const std::map<std::string, size_t>& openSweeps, Duration length) {
    for (const auto& [team, count] : openSweeps) lastRanAt_[team] = rig_.world.now;
    for (Duration passed{}; passed < length && violations().empty(); passed += kSharingTick) {
      for (const auto& [team, count] : openSweeps) {
        if (activeSweepsOf(team).size() < count)
          submit({{"keys", {anyKey()}}, {"priority", priorities_[team]}}, team);
        const Duration wait = rig_.world.now - lastRanAt_[team];
        figures_.longestWithoutTurn = std::max(figures_.longestWithoutTurn, wait);
        require(wait < kLongestWithoutTurn, team + " starves");
      }
      tick();
    }
  }

  void tick() {
    rig_.advance(kSharingTick);
    rig_.turnClusterLoops();
    // By what Slurm holds, not by what the daemon believes.
    const int64_t blueOnSmall = slurm_.attemptsIn("small", "blue") * kGpusOfJob;
    const int64_t green =
        (slurm_.attemptsIn("main", "green") + slurm_.attemptsIn("small", "green")) * kGpusOfJob;
    mostOfGreen_ = std::max(mostOfGreen_, green);
    mostOfBlueOnSmall_ = std::max(mostOfBlueOnSmall_, blueOnSmall);
    require(green <= kGreensLimit && blueOnSmall <= kBluesLimitOnSmall, "a team passes its limit");
  }

  std::mt19937_64 random_;
  Figures& figures_;
  Rig rig_;
  FakeSlurm& slurm_;
  std::map<SweepId, TeamName> teams_;
  std::map<std::string, double> priorities_;
  std::map<TeamName, Duration> nodeTimes_;
  std::map<TeamName, Time> lastRanAt_;
  int64_t mostOfGreen_ = 0;
  int64_t mostOfBlueOnSmall_ = 0;
};

void print(const Figures& figures) {
  const auto spread = [](const std::vector<double>& values, double scale) {
    return fmt::format("median {:.1f}, 90th percentile {:.1f}", scale * quantile(values, 0.5),
                       scale * quantile(values, 0.9));
  };
  std::cout << fmt::format(
      "simulated: weight 2 of 3 got {:.1f}% to {:.1f}% of the pool\n"
      "simulated: the longest that a team ran nothing was {}\n"
      "simulated: of {} estimates, percent off in GPU-hours: {}\n"
      "simulated: percent off in the time to the end: {}\n"
      "simulated: minutes off in the start: {}\n",
      100 * quantile(figures.blueShares, 0), 100 * quantile(figures.blueShares, 1),
      describeDuration(figures.longestWithoutTurn), figures.costErrors.size(),
      spread(figures.costErrors, 100), spread(figures.endErrors, 100),
      spread(figures.minutesOffStart, 1));
}

}  // namespace

Strings runSharing(int64_t seeds) {
  Figures figures;
  for (int64_t seed = 1; seed <= seeds; ++seed) {
    SharedFleet fleet(seed, figures);
    fleet.competeByWeight();
    fleet.competeAgainstPriority();
    fleet.checkEstimates();
    if (!fleet.violations().empty())
      return {fmt::format("seed {} failed: {}", seed, fleet.violations().front())};
  }
  print(figures);
  const bool estimatesHold = std::max(quantile(figures.costErrors, 0.5),
                                      quantile(figures.endErrors, 0.5)) < kWorstMedianError;
  return estimatesHold ? Strings() : Strings{"the estimates are too far off"};
}

}  // namespace sweepd::simulation
