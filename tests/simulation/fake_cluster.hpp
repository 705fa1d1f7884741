#pragma once

#include <functional>
#include <map>

#include "cluster/backend.hpp"

namespace sweepd::simulation {

/// How one attempt goes on its node, in milliseconds from its start.
struct Course {
  int64_t readyMs = 0;
  int64_t stepMs = 0;
  int64_t failsAtMs = -1;
  Failure failure;
  bool invalidResult = false;
  int64_t filesLateMs = 0;
};

/// Slurm, the shared file system and the agents, on a clock that the caller moves. A job takes one
/// whole node.
class FakeCluster final : public Backend {
 public:
  struct Folder {
    Spec spec;
    Course course;
    std::string claimant;
    bool revoked = false;
    bool running = false;
    bool finished = false;
    int64_t visibleAt = 0;
    Progress progress;
  };
  struct SlurmJob {
    Job job;
    Strings arguments;
    int64_t appearsAt = 0;
    int64_t endedAt = 0;
    bool foreign = false;
    bool listed = true;
    bool claimed = false;
  };

  explicit FakeCluster(int nodes);

  Observation poll(const PollRequest& request) override;
  Receipt submit(Submission submission, const std::string& arch) override;
  void cancel(const Job& job) override;
  void revoke(const std::string& token) override;
  Failure explain(const std::string& token, const std::string& patterns) override;
  std::vector<FileEntry> list(const std::string& /*token*/) override { return {}; }
  FilePiece read(const std::string& /*token*/, const std::string& /*name*/, int64_t /*offset*/,
                 size_t /*length*/) override {
    return {};
  }
  void keep(const std::string& /*token*/, const fs::path& /*destination*/) override {}
  void discard(const std::string& token) override;
  void prune(std::set<std::string> /*revisionsInUse*/, int64_t /*olderThanMs*/) override {}
  Finished run(const Strings& /*arguments*/) override { return {}; }
  std::string stageAgent(const std::string& /*arch*/) override { return ""; }

  void advance(int64_t milliseconds);
  /// Ends a job from outside. A node that fails leaves no outcome.
  void kill(SlurmJob& job, const std::string& state);
  /// The controller forgets its newest jobs, and gives their ids out again.
  void loseJobs(int count);
  void addForeignJob(const std::string& name);

  /// The point that a slot measures, within its sweep.
  static std::string pointOf(const Spec& spec, int64_t slot);

  int64_t now = 1'800'000'000'000;
  std::map<std::string, Folder> folders;
  std::vector<SlurmJob> jobs;
  /// Valid results that agents have written, as the token and slot of each point's.
  std::map<std::string, std::pair<std::string, int64_t>> measured;
  Strings violations;
  int64_t nodeMs = 0;
  int64_t controllerDownUntil = 0;

  std::function<Course(const Spec&, const std::string& node)> script;
  /// Called before and after each effect, where a crash or another request may come between.
  std::function<void()> interleave = [] {};
  /// How long the job of an sbatch that times out takes to appear. Nothing for one that works;
  /// below 0 for never.
  std::function<std::optional<int64_t>()> lostReply = [] { return std::nullopt; };
  std::function<bool()> tornRead = [] { return false; };

 private:
  void start(SlurmJob& job);
  void runAgent(SlurmJob& job, Folder& folder);
  void endJob(SlurmJob& job, const std::string& state) const;
  [[nodiscard]] Sighting sight(const Folder& folder, int64_t fromSlot) const;

  Strings nodes_;
  int64_t nextId_ = 100;
};

}  // namespace sweepd::simulation
