#include <algorithm>
#include <deque>
#include <map>

#include "tests/simulation/incident.hpp"

namespace sweepd::simulation {
namespace {

constexpr Duration kFixedDeadline = 60min;
constexpr Duration kJobLimit = 180min;
constexpr int64_t kHighestConc = 128;
constexpr auto kBadNode = "node1";

class Baseline {
 public:
  Baseline(const Incident& incident, bool failFast) : incident_(incident), failFast_(failFast) {}

  Cost run() {
    RunEnd end = runWholeSweep();
    while (true) {
      if (end == RunEnd::WorthRerunning) {
        end = runOpenPoints(false);
      } else if (end == RunEnd::Pushed || (end == RunEnd::TooSlow && raiseDeadline())) {
        end = runWholeSweep();
      } else {
        return {nodeTime_, now_, kPoints - std::ssize(open_), outdated_};
      }
    }
  }

 private:
  enum class RunEnd { Done, WorthRerunning, TooSlow, Pushed };

  struct Job {
    Trial trial;
    Duration endsAt;
    std::optional<RunEnd> failure;
  };

  /// Once, and only where a longer one can help.
  bool raiseDeadline() {
    if (deadline_ > kFixedDeadline || incident_.conductOf({}).loadsSlowly) return false;
    deadline_ = 2 * kFixedDeadline;
    return true;
  }

  RunEnd runWholeSweep() {
    open_.clear();
    for (const int64_t tp : {8, 4}) {
      for (int64_t conc = 1; conc <= kHighestConc; conc *= 2) {
        open_.push_back({.tp = tp, .conc = conc});
      }
    }
    return runOpenPoints(true);
  }

  Job start(Trial trial, const std::string& node) {
    ++trial.number;
    trial.node = node;
    const Conduct conduct = incident_.conductOf(trial);
    if (conduct.untilDeath) {
      return {trial, now_ + *conduct.untilDeath,
              conduct.death.blame == Blame::Node ? RunEnd::WorthRerunning : RunEnd::Done};
    }
    if (conduct.untilReady > deadline_) return {trial, now_ + deadline_, RunEnd::TooSlow};
    if (conduct.clientHangs) return {trial, now_ + kJobLimit, RunEnd::WorthRerunning};
    return {trial, now_ + conduct.untilReady + kMeasureTime, std::nullopt};
  }

  /// From the last node down, so that the canary misses the bad one.
  void fillNodes(std::deque<Trial>& queue, size_t mostJobs) {
    for (int number = kPoolNodes; number > 0 && !queue.empty() && running_.size() < mostJobs;
         --number) {
      const std::string node = "node" + std::to_string(number);
      if (running_.contains(node) || (excludesBadNode_ && node == kBadNode)) continue;
      running_.emplace(node, start(queue.front(), node));
      queue.pop_front();
    }
  }

  void waitUntil(Duration time) {
    nodeTime_ += std::ssize(running_) * (time - now_);
    for (const auto& [node, job] : running_) {
      if (job.trial.tp == 4 && time <= incident_.untilPush) outdated_ += time - now_;
    }
    now_ = time;
  }

  RunEnd runOpenPoints(bool awaitsCanary) {
    std::deque<Trial> queue(open_.begin(), open_.end());
    open_.clear();
    running_.clear();
    RunEnd end = RunEnd::Done;
    while (!queue.empty() || !running_.empty()) {
      fillNodes(queue, awaitsCanary ? 1 : kPoolNodes);
      const auto next =
          std::ranges::min_element(running_, {}, [](const auto& job) { return job.second.endsAt; });
      const auto& push = incident_.untilPush;
      if (push && now_ < *push && *push <= next->second.endsAt) {
        waitUntil(*push);
        return RunEnd::Pushed;
      }
      waitUntil(next->second.endsAt);
      const Job ended = running_.extract(next).mapped();
      if (ended.failure) {
        open_.push_back(ended.trial);
        end = *ended.failure;
        if (awaitsCanary || failFast_) break;
      }
      awaitsCanary = false;
    }

    const bool nodeKillsJobs = incident_.conductOf({.node = kBadNode}).untilDeath.has_value();
    if (end == RunEnd::WorthRerunning && nodeKillsJobs) excludesBadNode_ = true;
    for (const auto& [node, job] : running_) open_.push_back(job.trial);
    open_.insert(open_.end(), queue.begin(), queue.end());
    return end;
  }

  const Incident& incident_;
  bool failFast_;
  /// The points without a result.
  std::vector<Trial> open_;
  std::map<std::string, Job> running_;
  bool excludesBadNode_ = false;
  Duration deadline_ = kFixedDeadline;
  Duration now_{};
  Duration nodeTime_{};
  Duration outdated_{};
};

}  // namespace

Cost costUnderBaseline(const Incident& incident, bool failFast) {
  return Baseline(incident, failFast).run();
}

}  // namespace sweepd::simulation
