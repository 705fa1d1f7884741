// The back end whose jobs are Slurm's.

#include "cluster/jobs/backend.hpp"
#include "cluster/jobs/slurm_nodes.hpp"
#include "cluster/jobs/slurm_options.hpp"
#include "cluster/jobs/slurm_output.hpp"
#include "cluster/jobs/slurm_partitions.hpp"
#include "cluster/process/environment.hpp"

namespace sweepd {
namespace {

constexpr Duration kQueryDeadline = 60s;
// With a full queue sbatch retries for two minutes, and may then succeed.
constexpr Duration kSubmitDeadline = 150s;

std::string outputOf(const Strings& command, const Environment& environment = cleanEnvironment()) {
  Finished finished = runCommand({command, environment}, kQueryDeadline);
  if (!finished.ok()) throw std::runtime_error(command.front() + ": " + finished.complaint());
  return std::move(finished.output);
}

Environment withEpochTimes() {
  Environment environment = cleanEnvironment();
  environment["SLURM_TIME_FORMAT"] = "%s";
  return environment;
}

void addOption(Strings& arguments, const std::string& name, const std::string& value) {
  if (!value.empty()) arguments.push_back("--" + name + "=" + value);
}

std::string wholeMinutes(Duration duration) {
  return std::to_string(std::chrono::ceil<std::chrono::minutes>(duration).count());
}

Strings sbatchArguments(const AgentJob& job) {
  Strings arguments = job.arguments;
  // Ours come last, so that a pool's extra arguments cannot undo them.
  append(arguments, {"--parsable", "--job-name=" + job.token, "--no-requeue", "--open-mode=append",
                     "--output=" + replaceAll(job.folder.log(), "%", "%%"),
                     "--chdir=" + job.folder.path().string()});
  return arguments;
}

/// Unasked, Slurm gives one CPU, and also to an exclusive job only its default of memory.
Strings shareOfNode(const JobRequest& request) {
  if (request.exclusive) return {"--mem=0"};
  Strings arguments;
  if (request.cpusPerGpu) {
    arguments.push_back("--cpus-per-gpu=" + std::to_string(*request.cpusPerGpu));
  }
  if (request.memoryMibPerGpu) {
    arguments.push_back("--mem-per-gpu=" + std::to_string(*request.memoryMibPerGpu) + "M");
  }
  return arguments;
}

Strings trialCommand(const JobRequest& request) {
  Strings command{"sbatch", "--test-only", "--wrap=true",
                  "--time=" + wholeMinutes(request.timeLimit)};
  addOption(command, "account", request.account);
  addOption(command, "gres", request.gres);
  addOption(command, "partition", request.partition);
  addOption(command, "qos", request.qos);
  append(command, slurm::overlayArguments(shareOfNode(request), request.extraArguments));
  addOption(command, "exclude", join(request.excludedNodes, ","));
  return command;
}

class SlurmJobs final : public JobSystem {
 public:
  std::vector<Job> list(const std::vector<KnownJob>& /*known*/) override {
    const Strings squeue{"squeue", "--noheader",   "--all",
                         "--me",   "--states=all", "--Format=" + slurm::queueFormat()};
    return slurm::parseQueue(outputOf(squeue, withEpochTimes()));
  }

  Receipt submit(const AgentJob& job) override {
    Strings command{"sbatch"};
    append(command, sbatchArguments(job));
    const std::string script = "#!/bin/sh\nexec " + shellQuote(job.agent) + " run " +
                               shellQuote(job.folder.path().string()) + "\n";
    return slurm::parseReceipt(runCommand({command, cleanEnvironment()}, kSubmitDeadline, script));
  }

  void cancel(const std::vector<Job>& jobs) override {
    if (jobs.size() == 1) {
      outputOf({"scancel", "--name=" + jobs[0].name, jobs[0].id});
      return;
    }
    // scancel takes only one name, so a fresh listing shows whether the ids are still ours.
    std::map<std::string, std::string> names;
    for (const auto& job : jobs) names[job.id] = job.name;
    Strings command{"scancel"};
    for (const auto& job : list({})) {
      if (!job.hasEnded() && names[job.id] == job.name) command.push_back(job.id);
    }
    if (command.size() > 1) outputOf(command);
  }

  Strings listNodes() override {
    return words(outputOf({"sinfo", "--noheader", "--all", "--Node", "--format=%N"}));
  }

  ClusterReport report() override {
    const std::string nodes = outputOf(
        {"sinfo", "--noheader", "--all", "--Node", std::string("--format=") + slurm::kNodeFormat});
    // A site may hide its reservations and still show its nodes.
    const Finished reservations = runCommand(
        {{"scontrol", "--oneliner", "show", "reservation"}, withEpochTimes()}, kQueryDeadline);
    return {slurm::parseNodes(nodes), slurm::parseMaintenance(reservations.output)};
  }
};

class SlurmBackend final : public Backend {
 public:
  std::string name() const override { return "slurm"; }
  bool schedules() const override { return true; }

  Strings submitArguments(const JobRequest& request) const override {
    Strings arguments;
    addOption(arguments, "partition", request.partition);
    addOption(arguments, "nodes", std::to_string(request.nodes));
    addOption(arguments, "ntasks-per-node", "1");
    addOption(arguments, "gres", request.gres);
    addOption(arguments, "time", wholeMinutes(request.timeLimit));
    addOption(arguments, "account", request.account);
    addOption(arguments, "qos", request.qos);
    if (request.exclusive) arguments.emplace_back("--exclusive");
    append(arguments, slurm::overlayArguments(shareOfNode(request), request.extraArguments));
    addOption(arguments, "exclude", join(request.excludedNodes, ","));
    addOption(arguments, "nodelist", request.onlyNode.value_or(""));
    return arguments;
  }

  Strings allArguments(const AgentJob& job) const override { return sbatchArguments(job); }
  Strings requiredCommands() const override { return {"sbatch", "squeue", "scancel", "sinfo"}; }

  std::vector<PoolProblem> checkPool(const LoginShell& run, const JobRequest& wholeNode,
                                     int64_t nodes) const override {
    std::vector<PoolProblem> problems;
    if (const auto problem = slurm::checkPartition(run, wholeNode.partition, nodes)) {
      problems.push_back(*problem);
      if (problem->fatal) return problems;
    }
    const Finished trial = run(trialCommand(wholeNode));
    if (!trial.ok()) {
      const char* advice =
          mentions(trial.errors, "Invalid node name") ? "; correct the pool's `exclude`" : "";
      problems.push_back({.message = "Slurm would not run a job of one whole node: " +
                                     trial.complaint() + advice});
    }
    return problems;
  }

  JobSystem& jobSystem() const override {
    static SlurmJobs jobs;
    return jobs;
  }

  std::string ownJobId() const override { return currentEnvironment()["SLURM_JOB_ID"]; }

  std::vector<NodeAddress> allocatedNodes(int64_t count) const override {
    Environment environment = currentEnvironment();
    const std::string ownName = environment["SLURMD_NODENAME"];
    if (count == 1) return {{ownName, "127.0.0.1"}};

    // A node's name need not resolve; its NodeAddr does.
    const Finished listing = runCommand(
        {{"scontrol", "--oneliner", "show", "node", environment["SLURM_JOB_NODELIST"]}}, 2min);
    std::vector<NodeAddress> nodes;
    for (const auto& word : words(listing.output)) {
      const std::string value = word.substr(word.find('=') + 1);
      if (word.starts_with("NodeName=")) nodes.push_back({value, value});
      if (word.starts_with("NodeAddr=") && !nodes.empty()) nodes.back().address = value;
    }
    // PrivateData=nodes hides the addresses.
    if (nodes.empty()) {
      for (const auto& name : slurm::expandHostList(environment["SLURM_JOB_NODELIST"])) {
        nodes.push_back({name, name});
      }
    }
    if (std::ssize(nodes) < count) {
      throw std::runtime_error("scontrol cannot list the job's nodes: " + listing.complaint());
    }
    std::ranges::stable_partition(nodes,
                                  [&](const NodeAddress& node) { return node.name == ownName; });
    return nodes;
  }

  Strings commandPrefixFor(const std::string& node) const override {
    return {"srun",
            "--overlap",
            "--nodes=1",
            "--ntasks=1",
            "--nodelist=" + node,
            "--cpu-bind=none",
            "--export=ALL",
            "--quiet"};
  }

  Strings argumentsToJoinOwnJob(bool hasTerminal) const override {
    Strings arguments{"--jobid=" + ownJobId()};
    if (hasTerminal) arguments.emplace_back("--pty");
    return arguments;
  }

  Strings mpiPrefixFor(const Strings& nodes, int64_t tasks) const override {
    // The job asked for one task a node, so the step must overcommit.
    return {"srun",
            "--overlap",
            "--overcommit",
            "--mpi=pmix",
            "--kill-on-bad-exit=1",
            "--nodes=" + std::to_string(nodes.size()),
            "--ntasks=" + std::to_string(tasks),
            "--ntasks-per-node=" + std::to_string(tasks / std::ssize(nodes)),
            "--nodelist=" + join(nodes, ","),
            "--distribution=block",
            "--cpu-bind=none",
            "--export=ALL",
            "--quiet"};
  }
};

}  // namespace

const Backend& slurmBackend() {
  static const SlurmBackend backend;
  return backend;
}

}  // namespace sweepd
