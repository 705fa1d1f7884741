#pragma once

#include "cluster/process/child.hpp"
#include "cluster/protocol/wire.hpp"

/// What the daemon asks of an agent: spec.json. It holds everything, so the agent needs no
/// configuration.
namespace sweepd {

inline constexpr int kFolderFormat = 1;

struct ReadySpec {
  bool wanted = false;
  std::string path;
  std::string completionModel;             ///< empty for no completion probe
  std::map<std::string, int64_t> workers;  ///< expected, by role
  int64_t stallMs = 0;
  int64_t limitMs = 0;
  Strings logs;
};
SWEEPD_WIRE(ReadySpec, wanted, path, completionModel, workers, stallMs, limitMs, logs)

/// One process of a service.
struct ProcessSpec {
  std::string name;
  std::string service;
  std::string role;
  std::string command;
  Environment env;
  Strings ports;
  Strings after;
  int64_t node = 0;
  std::vector<int64_t> gpus;
  int64_t worker = 0;
  int64_t rank = 0;
  ReadySpec ready;
};
SWEEPD_WIRE(ProcessSpec, name, service, role, command, env, ports, after, node, gpus, worker, rank,
            ready)

/// One run of the client. A slot is the attempt's place for one point, and has a step for each
/// concurrency.
struct StepSpec {
  int64_t slot = 0;
  int64_t conc = 0;  ///< 0 when the one run serves all
  bool eval = false;
  std::string command;
  std::string process;
  Environment env;
};
SWEEPD_WIRE(StepSpec, slot, conc, eval, command, process, env)

struct ContainerSpec {
  std::string kind;  ///< pyxis, apptainer or empty
  std::string image;
  Strings mounts;
  std::string workspace;
};
SWEEPD_WIRE(ContainerSpec, kind, image, mounts, workspace)

/// What a node must offer before anything expensive starts.
struct NodeChecks {
  bool idleGpus = false;
  int64_t gpuWaitMs = 0;
  int64_t freeDiskBytes = 0;
  Strings paths;
  Strings modelCopies;  ///< the first that exists becomes MODEL_PATH
};
SWEEPD_WIRE(NodeChecks, idleGpus, gpuWaitMs, freeDiskBytes, paths, modelCopies)

struct Spec {
  int format = kFolderFormat;
  std::string token;
  std::string revision;  ///< its name under work-dir/revisions; empty for none
  std::string root;      ///< the project's folder inside it
  bool underSlurm = false;
  bool submitsJobs = false;
  int64_t nodes = 1;
  int64_t gpusPerNode = 0;
  Strings devices;  ///< on the local back end, the GPUs to lease from
  std::string devicePool;
  int64_t timeLimitMs = 0;
  int firstPort = 0;
  int lastPort = 0;
  Environment env;
  std::vector<ProcessSpec> processes;
  std::vector<StepSpec> steps;
  ReadySpec scriptReady;
  std::string reset;
  ContainerSpec container;
  NodeChecks checks;
  std::string patterns;  ///< the site's additions to the log patterns, as JSON
};
SWEEPD_WIRE(Spec, format, token, revision, root, underSlurm, submitsJobs, nodes, gpusPerNode,
            devices, devicePool, timeLimitMs, firstPort, lastPort, env, processes, steps,
            scriptReady, reset, container, checks, patterns)

}  // namespace sweepd
