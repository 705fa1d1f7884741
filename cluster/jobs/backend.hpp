#pragma once

#include <functional>

#include "cluster/jobs/cluster_report.hpp"
#include "cluster/jobs/job.hpp"
#include "cluster/process/child.hpp"
#include "cluster/protocol/folder.hpp"

/// What differs between the ways to run a job. A new back end implements `JobSystem` and `Backend`
/// in this folder, and joins the list in backend.cpp.
namespace sweepd {

/// A job that was started for an attempt.
struct KnownJob {
  std::string id;
  std::string token;
};

/// The job that runs `agent` on an attempt's folder.
struct AgentJob {
  std::string token;
  AttemptFolder folder;
  std::string agent;
  Strings arguments;  ///< from `Backend::submitArguments`
};

/// A back end as the login node sees it. A call that fails throws.
class JobSystem {
 public:
  JobSystem() = default;
  JobSystem(const JobSystem&) = delete;
  JobSystem& operator=(const JobSystem&) = delete;
  virtual ~JobSystem() = default;

  /// This user's jobs. A system that keeps no list tells of the `known` ones.
  virtual std::vector<Job> list(const std::vector<KnownJob>& known) = 0;
  virtual Receipt submit(const AgentJob& job) = 0;
  /// Matches both id and name, so a reused id is never hit. When it throws, any of them may be
  /// left.
  virtual void cancel(const std::vector<Job>& jobs) = 0;
  virtual Strings listNodes() = 0;
  /// It takes the same number of requests for any number of nodes.
  virtual ClusterReport report() = 0;
};

/// What a job asks of a scheduler.
struct JobRequest {
  std::string partition;
  int64_t nodes = 1;
  std::string gres;
  Duration timeLimit{};
  std::string account;
  std::string qos;
  bool exclusive = false;
  /// For a job that shares its nodes.
  std::optional<int64_t> cpusPerGpu;
  std::optional<int64_t> memoryMibPerGpu;
  Strings extraArguments;
  Strings excludedNodes;
  std::optional<std::string> onlyNode;
};

struct NodeAddress {
  std::string name;
  std::string address;
};

struct PoolProblem {
  bool fatal = true;
  std::string message;
};

/// Runs a command on a cluster's login node.
using LoginShell = std::function<Finished(const Strings&)>;

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// As the configuration's `backend:` gives it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// It queues jobs, gives them nodes and GPUs, and enforces their time limit. Otherwise a job is a
  /// process on the login node, and the agent does those things.
  [[nodiscard]] virtual bool schedules() const = 0;

  // For the daemon.
  [[nodiscard]] virtual Strings submitArguments(const JobRequest& request) const = 0;
  /// With those that sweepd adds to every job.
  [[nodiscard]] virtual Strings allArguments(const AgentJob& job) const = 0;
  [[nodiscard]] virtual Strings requiredCommands() const = 0;
  /// Whether a pool of `nodes` nodes could run the job `wholeNode`.
  [[nodiscard]] virtual std::vector<PoolProblem> checkPool(const LoginShell& run,
                                                           const JobRequest& wholeNode,
                                                           int64_t nodes) const = 0;

  // For the login node.
  [[nodiscard]] virtual JobSystem& jobSystem() const = 0;

  // For the agent, inside its job.
  [[nodiscard]] virtual std::string ownJobId() const = 0;
  /// The agent's own comes first.
  [[nodiscard]] virtual std::vector<NodeAddress> allocatedNodes(int64_t count) const = 0;
  /// What goes before a command to run it on one of those nodes.
  [[nodiscard]] virtual Strings commandPrefixFor(const std::string& node) const = 0;
  /// What that prefix needs as well, for a command that is typed on the login node.
  [[nodiscard]] virtual Strings argumentsToJoinOwnJob(bool hasTerminal) const = 0;
  /// The same for the tasks of one MPI program. Only a back end that `schedules` has them.
  [[nodiscard]] virtual Strings mpiPrefixFor(const Strings& nodes, int64_t tasks) const = 0;
};

Strings backendNames();
/// Throws for a name that is not among `backendNames`.
const Backend& backendNamed(const std::string& name);
const Backend& localBackend();
const Backend& slurmBackend();

/// The environment for a cluster's commands: no credential, and none of the variables that silently
/// change what a scheduler's commands do.
Environment cleanEnvironment();

}  // namespace sweepd
