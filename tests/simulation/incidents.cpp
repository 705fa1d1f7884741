// Real incidents, replayed under sweepd's policy and under a model of InferenceX's.
// docs/performance.md has the assumptions.
#include <iomanip>
#include <iostream>

#include "cluster/diagnose/watchdog.hpp"
#include "store/sweeps.hpp"
#include "tests/memory_tree.hpp"
#include "tests/simulation/rig.hpp"

namespace sweepd::simulation {
namespace {

constexpr int64_t kMinute = 60'000;
constexpr int64_t kTickMs = 5000;
constexpr int kPoolNodes = 8;
constexpr int64_t kMeasureMs = 69 * kMinute;
constexpr int64_t kFixedDeadlineMs = 60 * kMinute;
constexpr int64_t kJobLimitMs = 180 * kMinute;

struct Trial {
  int64_t tp;
  int64_t conc;
  int64_t number;  ///< 1 for the point's first
  std::string node;
};

/// What the engine and the client do when nobody stops them.
struct Conduct {
  int64_t readyMs = 10 * kMinute;
  bool loadsSlowly = false;
  bool clientHangs = false;
  int64_t diesAtMs = -1;
  Failure death;
};

struct Incident {
  std::string name;
  std::function<Conduct(const Trial&)> conduct;
  int64_t pushAtMs = -1;  ///< a push then changes the TP4 arm
};

struct Cost {
  double wastedGpuHours = 0;
  int64_t minutes = 0;
  int64_t results = 0;
};

Cost costOf(const Incident& incident, int64_t nodeMs, int64_t results, int64_t elapsedMs) {
  const int64_t useful = results * (incident.conduct({4, 1, 9, ""}).readyMs + kMeasureMs);
  return {static_cast<double>(std::max<int64_t>(0, nodeMs - useful)) * 8 / 3'600'000,
          elapsedMs / kMinute, results};
}

/// The agent's real watchdog decides when a start-up or a client is stopped.
Course underWatchdog(const Conduct& conduct, const ReadySpec& ready) {
  Course course{conduct.readyMs, kMeasureMs, conduct.diesAtMs, conduct.death};
  Watchdog starting(0, ready.stallMs, ready.limitMs);
  for (int64_t at = 0; at < conduct.readyMs && course.failsAtMs < 0; at += kTickMs) {
    Activity activity;
    activity.steps = at / kMinute;
    // The checkpoint of the incident has 46 shards.
    if (conduct.loadsSlowly) {
      std::tie(activity.loaded, activity.toLoad) = std::pair(at * 46 / conduct.readyMs, 46);
    }
    if (starting.observe(at, activity) != Watchdog::Alarm::None) {
      course = {conduct.readyMs, kMeasureMs, at, {"shared-storage", "transient"}};
    }
  }
  Watchdog measuring(0, ready.stallMs, 0);
  for (int64_t at = 0; conduct.clientHangs && course.failsAtMs < 0; at += kTickMs) {
    if (measuring.observe(at, {}) != Watchdog::Alarm::None) {
      course = {
          conduct.readyMs, kMeasureMs, conduct.readyMs + at, {"requests-failed", "transient"}};
    }
  }
  return course;
}

Cost underSweepd(const Incident& incident) {
  const auto master = [](const std::string& image) {
    return entryOf("wide", "{tp: 8, conc-start: 1, conc-end: 128}") +
           entryOf("narrow", "{tp: 4, conc-start: 1, conc-end: 128}", image);
  };
  Rig rig(kPoolNodes, "");
  FakeCluster& cluster = *rig.cluster;
  cluster.script = [&](const Spec& spec, const std::string& node) {
    return underWatchdog(incident.conduct({std::stoll(spec.env.at("TP")), spec.steps[0].conc,
                                           std::stoll(spec.env.at("GITHUB_RUN_ATTEMPT")), node}),
                         spec.processes[0].ready);
  };
  const Json body{{"keys", {"*"}}, {"pr", 1}};
  const int64_t start = cluster.now;
  int64_t sweep = rig.submit(master("engine:1"), body).id;
  for (; !rig.quiet() || cluster.now - start <= incident.pushAtMs; cluster.advance(kTickMs)) {
    if (cluster.now - start == incident.pushAtMs) sweep = rig.submit(master("engine:2"), body).id;
    rig.cycle();
  }
  auto counts =
      rig.engine().readers.read([&](Database& db) { return store::countPoints(db, sweep); });
  return costOf(incident, cluster.nodeMs, counts[state::kSucceeded] + counts[state::kReused],
                cluster.now - start);
}

/// Fixed deadlines, one lowest canary, no quarantine and a whole sweep for each push, with no delay
/// anywhere and an operator who mends what can be mended the moment a run ends.
class Baseline {
 public:
  Baseline(const Incident& incident, bool failFast) : incident_(incident), failFast_(failFast) {}

  Cost run() {
    for (bool whole = true;;) {
      if (whole) startOver();
      const Ending ending = runOnce(whole);
      whole = ending == Ending::Pushed ||
              (ending == Ending::TooSlow &&
               std::exchange(deadlineMs_, 2 * kFixedDeadlineMs) == kFixedDeadlineMs &&
               !incident_.conduct({}).loadsSlowly);
      if (!whole && ending != Ending::WorthRerunning) {
        return costOf(incident_, nodeMs_, 16 - std::ssize(open_), now_);
      }
    }
  }

 private:
  enum class Ending { Done, WorthRerunning, TooSlow, Pushed };
  struct Running {
    Trial trial;
    int64_t endsAt;
    std::optional<Ending> failure;
  };

  void startOver() {
    open_.clear();
    for (const int64_t tp : {8, 4}) {
      for (int64_t conc = 1; conc <= 128; conc *= 2) open_.push_back({tp, conc, 0, ""});
    }
  }

  Running begin(Trial trial, const std::string& node) {
    ++trial.number;
    trial.node = node;
    const Conduct conduct = incident_.conduct(trial);
    if (conduct.diesAtMs >= 0) {
      return {trial, now_ + conduct.diesAtMs,
              conduct.death.blame == "node" ? Ending::WorthRerunning : Ending::Done};
    }
    if (conduct.readyMs > deadlineMs_) return {trial, now_ + deadlineMs_, Ending::TooSlow};
    if (conduct.clientHangs) return {trial, now_ + kJobLimitMs, Ending::WorthRerunning};
    return {trial, now_ + conduct.readyMs + kMeasureMs, std::nullopt};
  }

  Ending runOnce(bool withCanary) {
    std::vector<Trial> queue = std::exchange(open_, {});
    std::map<std::string, Running> running;
    Ending ending = Ending::Done;
    for (bool stopped = false; !stopped && !(queue.empty() && running.empty());) {
      // From the last node down, so that the canary misses the bad one.
      for (int number = kPoolNodes;
           number > 0 && !queue.empty() && !(withCanary && !running.empty()); --number) {
        const std::string node = "node" + std::to_string(number);
        if (running.contains(node) || node == excluded_) continue;
        running.emplace(node, begin(queue.front(), node));
        queue.erase(queue.begin());
      }
      const auto next =
          std::ranges::min_element(running, {}, [](const auto& job) { return job.second.endsAt; });
      const bool pushed = now_ < incident_.pushAtMs && incident_.pushAtMs <= next->second.endsAt;
      const int64_t until = pushed ? incident_.pushAtMs : next->second.endsAt;
      nodeMs_ += std::ssize(running) * (until - std::exchange(now_, until));
      if (pushed) return Ending::Pushed;
      const Running ended = running.extract(next).mapped();
      stopped = ended.failure && (withCanary || failFast_);
      withCanary = false;
      if (ended.failure) open_.push_back(ended.trial);
      ending = ended.failure.value_or(ending);
    }
    if (ending == Ending::WorthRerunning && incident_.conduct({8, 1, 1, "node1"}).diesAtMs >= 0) {
      excluded_ = "node1";
    }
    for (const auto& [node, job] : running) open_.push_back(job.trial);
    open_.insert(open_.end(), queue.begin(), queue.end());
    return ending;
  }

  const Incident& incident_;
  bool failFast_;
  std::vector<Trial> open_;
  std::string excluded_;
  int64_t deadlineMs_ = kFixedDeadlineMs;
  int64_t now_ = 0;
  int64_t nodeMs_ = 0;
};

Conduct dyingIf(bool dies, int64_t atMs, const char* cause, const char* blame) {
  return dies ? Conduct{.diesAtMs = atMs, .death = {cause, blame}} : Conduct{};
}

std::string cells(const Cost& cost) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(1) << cost.wastedGpuHours << " h, " << cost.minutes
       << " min, " << cost.results;
  return text.str();
}

}  // namespace

void printIncidents() {
  const std::vector<Incident> incidents{
      {"No fault", [](const Trial&) { return Conduct{}; }},
      {"Out of memory at the lowest concurrency",
       [](const Trial& trial) {
         return dyingIf(trial.tp == 8, 10 * kMinute, "gpu-oom", "recipe");
       }},
      {"Out of memory at the highest",
       [](const Trial& trial) {
         return dyingIf(trial.tp == 4 && trial.conc == 128, 10 * kMinute, "kv-budget", "recipe");
       }},
      {"Slow graph capture", [](const Trial&) { return Conduct{.readyMs = 75 * kMinute}; }},
      {"Slow weights",
       [](const Trial&) { return Conduct{.readyMs = 267 * kMinute, .loadsSlowly = true}; }},
      {"Hung client",
       [](const Trial& trial) {
         return Conduct{.clientHangs = trial.tp == 8 && trial.conc == 16 && trial.number == 1};
       }},
      {"Bad node",
       [](const Trial& trial) {
         return dyingIf(trial.node == "node1", 3000, "disk-full", "node");
       }},
      {"A push changes one arm", [](const Trial&) { return Conduct{}; }, 120 * kMinute}};
  std::cout << "Simulated. Each cell: GPU-hours without a result, time to the sweep's end, results "
               "of 16.\n\n| "
               "Incident | sweepd | Baseline | Baseline with fail-fast |\n|---|---|---|---|\n";
  for (const auto& incident : incidents) {
    std::cout << "| "
              << join({incident.name, cells(underSweepd(incident)),
                       cells(Baseline(incident, false).run()),
                       cells(Baseline(incident, true).run())},
                      " | ")
              << " |\n";
  }
}

}  // namespace sweepd::simulation
