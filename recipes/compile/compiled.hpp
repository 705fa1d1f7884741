#pragma once

#include "recipes/base/program.hpp"
#include "recipes/compile/recipe.hpp"

namespace sweepd::srt {

inline constexpr auto kSetupScript = "setup-script";
inline constexpr auto kInstallDynamo = "install-dynamo";

/// When a process counts as ready. Its program names the port.
struct Probe {
  std::string path;  ///< empty where a listener is enough
  bool listsModels = false;
  bool isAdvisory = false;                 ///< nothing waits for it
  std::map<std::string, int64_t> workers;  ///< that must have joined, by role
};

struct Process {
  std::string id;
  Program program;
  Environment env;
  std::optional<WorkerRole> workerRole;
  int64_t worker = 0;
  std::vector<int64_t> gpus;
  Strings after;  ///< the processes that must be ready first
  std::optional<Probe> probe;
};

struct CompiledRecipe {
  int64_t nodes = 1;
  int64_t gpusPerNode = 0;
  std::vector<Process> processes;  ///< each after those that it waits for
  Process client;
  std::string servedName;
  std::vector<PortBlock> ports;
  std::map<std::string, std::string> files;  ///< by their names in /logs
  /// Variables for the scripts that `Program::before` names.
  Environment scriptEnv;
};

}  // namespace sweepd::srt
