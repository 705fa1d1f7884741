#pragma once

#include <map>
#include <optional>
#include <vector>

#include "cluster/protocol/survey.hpp"
#include "recipes/base/program.hpp"
#include "recipes/base/text.hpp"
#include "recipes/base/wire.hpp"

/// What the daemon asks of an agent: spec.json. It holds everything, so the agent needs no
/// configuration.
namespace sweepd {

inline constexpr int kFolderFormat = 1;

/// When a server counts as ready, and how long it may take.
struct ReadySpec {
  bool wanted = false;
  std::string path;
  std::optional<std::string> completionModel;  ///< asks for a completion probe
  std::map<std::string, int64_t> workers;      ///< expected, by role
  Duration stall{};
  Duration limit{};
  Strings logs;
  std::vector<int64_t> ports;  ///< beside its own, on which a script's server may listen
  bool listsModels = false;
  /// Nothing waits for it. The answer only shows which worker the front end is missing.
  bool isAdvisory = false;

  static void fields(auto& self, auto&& field) {
    field("wanted", self.wanted);
    field("path", self.path);
    field("completionModel", self.completionModel);
    field("workers", self.workers);
    field("stallMs", self.stall);
    field("limitMs", self.limit);
    field("logs", self.logs);
    field("ports", self.ports);
    field("listsModels", self.listsModels);
    field("advisory", self.isAdvisory);
  }
};

/// One process of a service.
struct ProcessSpec {
  std::string name;
  std::string service;
  std::string role;
  std::string command;
  Environment env;
  Strings ports;
  std::map<std::string, int> portSpans;  ///< for the names that stand for more than one
  Strings stepArguments;                 ///< for srun
  Strings after;
  int64_t node = 0;
  std::vector<int64_t> gpus;
  int64_t worker = 0;
  int64_t rank = 0;
  ReadySpec ready;
  std::optional<Program> program;  ///< of a compiled recipe; `command` gets it as its arguments

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("service", self.service);
    field("role", self.role);
    field("command", self.command);
    field("env", self.env);
    field("ports", self.ports);
    field("portSpans", self.portSpans);
    field("stepArguments", self.stepArguments);
    field("after", self.after);
    field("node", self.node);
    field("gpus", self.gpus);
    field("worker", self.worker);
    field("rank", self.rank);
    field("ready", self.ready);
    field("program", self.program);
  }
};

/// One run of the client. A slot is the attempt's place for one point, and has a step for each
/// concurrency.
struct StepSpec {
  int64_t slot = 0;
  std::optional<int64_t> conc;  ///< absent when the one run serves all
  bool eval = false;
  std::string command;
  std::string process;  ///< the command that turns the client's output into a result
  Environment env;
  std::optional<Program> program;

  static void fields(auto& self, auto&& field) {
    field("slot", self.slot);
    field("conc", self.conc);
    field("eval", self.eval);
    field("command", self.command);
    field("process", self.process);
    field("env", self.env);
    field("program", self.program);
  }
};

enum class ContainerRuntime { Pyxis, Apptainer };

constexpr auto namesOf(ContainerRuntime /*tag*/) {
  return std::to_array<Named<ContainerRuntime>>(
      {{ContainerRuntime::Pyxis, "pyxis"}, {ContainerRuntime::Apptainer, "apptainer"}});
}

struct ContainerSpec {
  std::optional<ContainerRuntime> runtime;
  std::string image;
  Strings mounts;
  std::string workspace;  ///< where the container sees the workspace

  static void fields(auto& self, auto&& field) {
    field("kind", self.runtime);
    field("image", self.image);
    field("mounts", self.mounts);
    field("workspace", self.workspace);
  }
};

/// What a node must offer before anything expensive starts.
struct NodeChecks {
  bool idleGpus = false;
  Duration gpuWait{};
  int64_t freeDiskBytes = 0;
  Strings paths;
  Strings modelCopies;                 ///< the first that exists becomes MODEL_PATH
  std::optional<Duration> amdGpuWait;  ///< in place of `gpuWait`
  Strings caches;                      ///< made where they are missing
  Strings mountSources;
  std::string resultsPython;  ///< what the result processor needs on the first node
  bool workDirIsShared = false;
  bool gpuHealth = false;

  static void fields(auto& self, auto&& field) {
    field("idleGpus", self.idleGpus);
    field("gpuWaitMs", self.gpuWait);
    field("freeDiskBytes", self.freeDiskBytes);
    field("paths", self.paths);
    field("modelCopies", self.modelCopies);
    field("amdGpuWaitMs", self.amdGpuWait);
    field("caches", self.caches);
    field("mountSources", self.mountSources);
    field("resultsPython", self.resultsPython);
    field("gpuHealth", self.gpuHealth);
    field("workDirIsShared", self.workDirIsShared);
  }
};

/// InferenceX's processor wants the commit of the srt-slurm that sampled the power. None did.
inline constexpr auto kNoPowerProducerCommit = "0000000000000000000000000000000000000000";

/// The GPUs of one node whose power counts for a result, by the role of their worker.
struct PoweredGpus {
  int64_t node = 0;
  std::vector<int64_t> gpus;
  std::string role;
  int64_t worker = 0;

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("gpus", self.gpus);
    field("role", self.role);
    field("worker", self.worker);
  }
};

/// What the programs of a compiled recipe share. A relative path starts at the workspace.
struct RecipeSpec {
  std::string reference;
  std::vector<PortBlock> ports;
  Strings srtSlurm;  ///< checkouts, for the files that only it ships; a later one wins
  std::string wheelCache;
  std::string modelId;
  bool needsModelCopy = false;  ///< its id would not do
  std::string networkInterface;
  /// Sourced for the variables that they export, which replace all but the fixed ones.
  Strings settingsScripts;
  Strings fixedVariables;
  std::vector<PoweredGpus> powered;  ///< empty where power is not measured
  bool requiresPower = false;

  static void fields(auto& self, auto&& field) {
    field("reference", self.reference);
    field("ports", self.ports);
    field("srtSlurm", self.srtSlurm);
    field("wheelCache", self.wheelCache);
    field("modelId", self.modelId);
    field("needsModelCopy", self.needsModelCopy);
    field("networkInterface", self.networkInterface);
    field("settingsScripts", self.settingsScripts);
    field("fixedVariables", self.fixedVariables);
    field("powered", self.powered);
    field("requiresPower", self.requiresPower);
  }
};

/// Names a back end of cluster/jobs. Format 1 stores `slurm` as true and `local` as false.
struct BackendName {
  std::string text = "local";
};

inline void to_json(Json& json, const BackendName& name) {
  const bool isStoredAsFlag = name.text == "slurm" || name.text == "local";
  json = isStoredAsFlag ? Json(name.text == "slurm") : Json(name.text);
}

inline void from_json(const Json& json, BackendName& name) {
  if (json.is_boolean()) {
    name.text = json.get<bool>() ? "slurm" : "local";
  } else {
    json.get_to(name.text);
  }
}

/// For the files that a job leaves in its workspace.
struct ArtifactLimits {
  int64_t fileBytes = int64_t{64} << 20U;
  int64_t totalBytes = int64_t{512} << 20U;
  int64_t files = 500;
  /// No secret can be blanked inside an archive.
  bool keepsArchivesDespiteSecrets = false;

  static void fields(auto& self, auto&& field) {
    field("fileBytes", self.fileBytes);
    field("totalBytes", self.totalBytes);
    field("files", self.files);
    field("keepsArchives", self.keepsArchivesDespiteSecrets);
  }
};

struct Spec {
  int format = kFolderFormat;
  std::string token;
  std::optional<std::string> revision;  ///< its name under work-dir/revisions
  std::string root;                     ///< the project's folder inside the revision
  BackendName backend;
  bool submitsJobs = false;
  int64_t nodes = 1;
  int64_t gpusPerNode = 0;
  Strings devices;  ///< the GPUs to lease from, where no scheduler assigns them
  std::string devicePool;
  Duration timeLimit{};
  int firstPort = 0;
  int lastPort = 0;
  Environment env;
  std::vector<ProcessSpec> processes;
  std::vector<StepSpec> steps;
  ReadySpec scriptReady;
  std::string reset;
  ContainerSpec container;
  NodeChecks checks;
  std::string patterns;                      ///< the site's additions to the log patterns, as JSON
  std::map<std::string, std::string> files;  ///< to write first, by their paths in the workspace
  std::optional<RecipeSpec> recipe;
  Strings stepArguments;                ///< the pool's, for srun
  std::optional<SurveyRequest> survey;  ///< in place of services and steps
  ArtifactLimits artifacts;
  /// After a failure, the job keeps its allocation for this long.
  std::optional<Duration> hold;
  /// Without a daemon, secrets come in the agent's own variables of these names.
  Strings inheritedSecrets;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("token", self.token);
    field("revision", self.revision);
    field("root", self.root);
    field("underSlurm", self.backend);
    field("submitsJobs", self.submitsJobs);
    field("nodes", self.nodes);
    field("gpusPerNode", self.gpusPerNode);
    field("devices", self.devices);
    field("devicePool", self.devicePool);
    field("timeLimitMs", self.timeLimit);
    field("firstPort", self.firstPort);
    field("lastPort", self.lastPort);
    field("env", self.env);
    field("processes", self.processes);
    field("steps", self.steps);
    field("scriptReady", self.scriptReady);
    field("reset", self.reset);
    field("container", self.container);
    field("checks", self.checks);
    field("patterns", self.patterns);
    field("artifacts", self.artifacts);
    field("files", self.files);
    field("recipe", self.recipe);
    field("stepArguments", self.stepArguments);
    field("survey", self.survey);
    field("holdMs", self.hold);
    field("inheritedSecrets", self.inheritedSecrets);
  }
};

}  // namespace sweepd
