#include "daemon/config/pool.hpp"

#include <algorithm>

namespace sweepd {

bool Pool::serves(const std::string& runner) const {
  return std::ranges::any_of(runners,
                             [&](const auto& pattern) { return globMatch(pattern, runner); });
}

Hardware Pool::hardware() const {
  Json settings{{"cluster", cluster},
                {"sku", sku},
                {"gpus-per-node", gpusPerNode},
                {"exclusive", exclusive},
                {"arch", arch},
                {"container", wire::encode(container.runtime)},
                {"env", env},
                {"gres", scheduler.gres},
                {"mounts", container.mounts},
                {"models", models},
                {"sbatch-args", scheduler.arguments}};
  // Stored attempts lack these keys, and must still match a pool that does not set them.
  if (!modelPaths.empty()) settings["model-paths"] = modelPaths;
  if (!fabric.empty()) settings["fabric"] = fabric;
  if (!networkInterface.empty()) settings["network-interface"] = networkInterface;
  if (srtSlurm) settings["srt-slurm"] = *srtSlurm;
  if (!scheduler.stepArguments.empty()) settings["srun-args"] = scheduler.stepArguments;
  if (!exclusive && scheduler.cpusPerGpu) settings["cpus-per-gpu"] = *scheduler.cpusPerGpu;
  if (!exclusive && scheduler.memoryMibPerGpu) settings["mem-per-gpu"] = *scheduler.memoryMibPerGpu;
  return {settings};
}

JobRequest Pool::jobRequest(int64_t jobNodes, int64_t gpusOnEach) const {
  return {.partition = scheduler.partition,
          .nodes = jobNodes,
          .gres = replaceAll(scheduler.gres, "{gpus}", std::to_string(gpusOnEach)),
          .timeLimit = timeLimit,
          .account = scheduler.account,
          .qos = scheduler.qos,
          .exclusive = exclusive,
          .cpusPerGpu = scheduler.cpusPerGpu,
          .memoryMibPerGpu = scheduler.memoryMibPerGpu,
          .extraArguments = scheduler.arguments,
          .excludedNodes = scheduler.excludedNodes};
}

}  // namespace sweepd
