#pragma once

#include <list>

#include "cluster/jobs/backend.hpp"
#include "tests/simulation/world.hpp"

namespace sweepd::simulation {

/// Slurm and the agents that it starts. A job takes one whole node.
class FakeSlurm final : public JobSystem {
 public:
  struct Entry {
    Job job;
    AgentJob request{.folder = AttemptFolder("")};
    Time appearsAt;
    Time endedAt;
    bool isForeign = false;
    bool isForgotten = false;  ///< by the controller; it may still run
    Time resistsCancelUntil;
    bool wasInFailedCancel = false;
    std::optional<FakeAgent> agent;
  };

  /// `nodes` are by partition. `files` is the work-dir as the nodes see it.
  FakeSlurm(World& world, FileSystem& files, std::map<std::string, Strings> nodes)
      : world_(world), files_(files), nodes_(std::move(nodes)) {}

  std::vector<Job> list(const std::vector<KnownJob>& known) override;
  Receipt submit(const AgentJob& job) override;
  void cancel(const std::vector<Job>& jobs) override;
  Strings listNodes() override;
  ClusterReport report() override;

  /// After the clock has moved by `interval`.
  void runAgents(Duration interval);
  void startPendingJobs();

  /// Ends a job from outside. A node that fails leaves no outcome.
  void kill(Entry& entry, JobState state);
  /// The controller forgets its newest jobs, and gives their ids out again.
  void forgetJobs(int64_t count);
  void addForeignJob(const std::string& name);

  /// The attempts whose job holds a node of the partition, or will.
  [[nodiscard]] int64_t attemptsIn(const std::string& partition,
                                   const std::optional<std::string>& account = {}) const;
  [[nodiscard]] bool hasOwnActiveJob() const;

  std::list<Entry> entries;
  Duration nodeTime{};
  /// Called with each interval that a job runs.
  std::function<void(const Spec&, Duration)> noteRunning = [](const Spec&, Duration) {};
  Time downUntil;
  std::map<std::string, Time> drainedUntil;  ///< by partition
  std::map<std::string, Time> nodeDrainedUntil;
  Duration submitTime{};
  /// When each outcome shows on the login node.
  std::map<fs::path, Time> visibleAt;

 private:
  void requireController() const;
  Receipt refuse(const std::string& error) const;
  void noteSubmission(const std::string& partition);
  void cancelOne(const Job& job);
  [[nodiscard]] std::optional<std::string> freeNodeFor(const AgentJob& request) const;
  void start(Entry& entry, const std::string& node);
  void checkNotMeasuredTwice(const Spec& spec);
  void recordResults(const FakeAgent& agent);
  void end(Entry& entry, JobState state) const;

  World& world_;
  FileSystem& files_;
  std::map<std::string, Strings> nodes_;
  int64_t nextId_ = 100;
  Duration submittingSinceList_{};
  std::map<std::pair<std::string, Time>, int> refusals_;  ///< by partition and moment
};

}  // namespace sweepd::simulation
