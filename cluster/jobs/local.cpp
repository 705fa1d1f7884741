// The back end whose jobs are detached processes on the login node.

#include <unistd.h>

#include <csignal>

#include "cluster/jobs/backend.hpp"
#include "cluster/process/mark.hpp"

namespace sweepd {
namespace {

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// A detached agent is known by its pid and its token, as a Slurm job is.
bool agentRuns(const KnownJob& job) {
  if (!parseInteger(job.id)) return false;
  return mentions(readKernelFile("/proc/" + job.id + "/cmdline"), "/" + job.token + '\0');
}

class DetachedProcesses final : public JobSystem {
 public:
  std::vector<Job> list(const std::vector<KnownJob>& known) override {
    std::vector<Job> jobs;
    for (const auto& job : known) {
      const bool hasAgent = agentRuns(job);
      const bool isAbandoned = !hasAgent && !markedProcesses(job.token).empty();
      jobs.push_back({.id = job.id,
                      .name = job.token,
                      .state = hasAgent || isAbandoned ? JobState::Running : JobState::Completed,
                      .isAbandoned = isAbandoned,
                      .detached = true});
    }
    return jobs;
  }

  Receipt submit(const AgentJob& job) override {
    const Finished started =
        runCommand({{job.agent, "detach", job.folder.path()}, cleanEnvironment()}, 60s);
    if (!started.ok()) return {.result = SubmitResult::Unknown, .error = started.complaint()};
    return {.result = SubmitResult::Accepted, .job = std::string(trim(started.output))};
  }

  void cancel(const std::vector<Job>& jobs) override {
    for (const auto& job : jobs) {
      if (agentRuns({job.id, job.name})) {
        kill(std::stoi(job.id), SIGTERM);
        continue;
      }
      for (const pid_t pid : markedProcesses(job.name)) kill(pid, SIGKILL);
    }
  }

  Strings listNodes() override { return {hostName()}; }
  ClusterReport report() override { return {}; }
};

class LocalBackend final : public Backend {
 public:
  std::string name() const override { return "local"; }
  bool schedules() const override { return false; }

  Strings submitArguments(const JobRequest& /*request*/) const override { return {}; }
  Strings allArguments(const AgentJob& /*job*/) const override { return {}; }
  Strings requiredCommands() const override { return {}; }
  std::vector<PoolProblem> checkPool(const LoginShell& /*run*/, const JobRequest& /*wholeNode*/,
                                     int64_t /*nodes*/) const override {
    return {};
  }

  JobSystem& jobSystem() const override {
    static DetachedProcesses processes;
    return processes;
  }

  std::string ownJobId() const override { return std::to_string(getpid()); }
  std::vector<NodeAddress> allocatedNodes(int64_t count) const override {
    return std::vector<NodeAddress>(count, {hostName(), "127.0.0.1"});
  }
  Strings commandPrefixFor(const std::string& /*node*/) const override { return {}; }
  Strings argumentsToJoinOwnJob(bool /*hasTerminal*/) const override { return {}; }
  Strings mpiPrefixFor(const Strings& /*nodes*/, int64_t /*tasks*/) const override {
    throw std::runtime_error("the local back end cannot start MPI tasks");
  }
};

}  // namespace

const Backend& localBackend() {
  static const LocalBackend backend;
  return backend;
}

}  // namespace sweepd
