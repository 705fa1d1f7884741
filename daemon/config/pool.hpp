#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "cluster/jobs/backend.hpp"
#include "cluster/protocol/spec.hpp"
#include "recipes/base/problems.hpp"
#include "store/model/attempt.hpp"

namespace sweepd {

/// One login node with its work-dir, and the back end that runs its jobs.
struct Cluster {
  std::string name;
  Where where;
  const Backend* backend = nullptr;
  std::string workDir;
  std::optional<std::string> ssh;
  Strings sshOptions;
  std::map<std::string, std::filesystem::path> secrets;
  /// How long a file that a node wrote may take to show on the login node.
  Duration settleTime = 90s;
  /// How many attempts may load weights at once.
  std::optional<int64_t> maxLoading;
  std::optional<std::string> srtSlurm;  ///< a checkout of NVIDIA/srt-slurm
};

/// What a pool's jobs ask of the scheduler.
struct SchedulerSettings {
  std::string partition;
  std::string gres;  ///< holds `{gpus}`, or is empty
  std::string account;
  std::string qos;
  Strings arguments;
  Strings excludedNodes;
  Strings stepArguments;
  std::optional<int64_t> cpusPerGpu;
  std::optional<int64_t> memoryMibPerGpu;
};

/// Where an image is imported. `Auto` is the login node, and a job where it cannot be done there.
enum class ImportPlace { Auto, LoginNode, Job };

constexpr auto namesOf(ImportPlace /*tag*/) {
  using enum ImportPlace;
  return std::to_array<Named<ImportPlace>>(
      {{Auto, "auto"}, {LoginNode, "login-node"}, {Job, "job"}});
}

struct ContainerSettings {
  std::optional<ContainerRuntime> runtime;
  std::string imageDir;
  std::string workspace;
  Strings mounts;
  ImportPlace importPlace = ImportPlace::Auto;
  Strings importArguments;  ///< for srun
};

/// Like nodes of one cluster.
struct Pool {
  std::string key;   ///< under its cluster's `pools`
  std::string name;  ///< its key, or CLUSTER.KEY where two clusters use the same key
  Where where;
  std::string cluster;
  const Backend* backend = nullptr;
  std::string sku;
  Strings runners;
  int64_t nodes = 1;
  int64_t gpusPerNode = 8;
  bool exclusive = true;
  /// For its running and pending jobs together.
  std::optional<int64_t> maxGpus;
  Duration timeLimit = 8h;
  int firstPort = 18000;
  int lastPort = 18999;
  Environment env;
  std::string arch;  ///< empty for the login node's
  SchedulerSettings scheduler;
  ContainerSettings container;
  Environment caches;
  Strings models;
  Environment modelPaths;  ///< by a model's id, or by its last part
  Environment fabric;      ///< for a recipe's `@fabric` values
  std::string networkInterface;
  std::optional<std::string> srtSlurm;  ///< its cluster's checkout of NVIDIA/srt-slurm
  Strings runnerNames;
  bool checksGpus = true;
  std::optional<Duration> gpuWait;  ///< by default, what the GPUs' vendor needs
  int64_t freeDiskBytes = 500'000'000;

  [[nodiscard]] int64_t gpus() const { return nodes * gpusPerNode; }
  /// By a job that uses `gpusUsed` on `jobNodes`. On an exclusive pool it holds whole nodes.
  [[nodiscard]] int64_t gpusHeld(int64_t jobNodes, int64_t gpusUsed) const {
    return exclusive ? jobNodes * gpusPerNode : gpusUsed;
  }
  /// Its jobs wait in a scheduler's queue, which also gives them their nodes.
  [[nodiscard]] bool isScheduled() const { return backend->schedules(); }
  [[nodiscard]] bool serves(const std::string& runner) const;
  /// What runs InferenceX's result processor on its nodes.
  [[nodiscard]] std::string resultsPython() const {
    return env.contains("INFERENCEX_RESULTS_PYTHON") ? env.at("INFERENCEX_RESULTS_PYTHON")
                                                     : "python3";
  }
  [[nodiscard]] Hardware hardware() const;
  [[nodiscard]] JobRequest jobRequest(int64_t jobNodes, int64_t gpusOnEach) const;
};

}  // namespace sweepd
