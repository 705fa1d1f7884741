#include "daemon/dispatch/pool_spec.hpp"

#include "recipes/base/format.hpp"
#include "recipes/hash/sha256.hpp"

namespace sweepd {
namespace {

constexpr Duration kGpuWait = 10s;
/// As long as InferenceX waits.
constexpr Duration kAmdGpuWait = 15min;

/// For a pool whose agents share out the GPUs among themselves.
void addDevices(const Config& config, const Pool& pool, Spec& spec) {
  // By its key, which stays the same when the pool's name gains its cluster's.
  spec.devicePool = sha256(config.cluster(pool.cluster)->workDir + "/" + pool.key).substr(0, 16);
  if (const auto listed = pool.env.find("CUDA_VISIBLE_DEVICES"); listed != pool.env.end()) {
    spec.devices = split(listed->second, ',');
  }
  while (std::ssize(spec.devices) < pool.gpus()) {
    spec.devices.push_back(std::to_string(spec.devices.size()));
  }
}

}  // namespace

void addPoolSettings(const Config& config, const Pool& pool, const Layout& layout, Spec& spec) {
  spec.backend = {pool.backend->name()};
  spec.nodes = layout.nodes;
  spec.gpusPerNode = layout.gpusPerNode;
  spec.firstPort = pool.firstPort;
  spec.lastPort = pool.lastPort;
  spec.stepArguments = pool.scheduler.stepArguments;
  spec.checks = {.idleGpus = pool.checksGpus,
                 .gpuWait = pool.gpuWait.value_or(kGpuWait),
                 .freeDiskBytes = pool.freeDiskBytes,
                 .amdGpuWait = pool.gpuWait ? std::nullopt : std::optional(kAmdGpuWait),
                 .workDirIsShared = pool.isScheduled()};
  spec.container.runtime = pool.container.runtime;
  spec.container.mounts = pool.container.mounts;
  for (const auto& [variable, path] : pool.caches) {
    spec.checks.caches.push_back(path);
    spec.container.mounts.push_back(fmt::format("{0}:{0}", path));
  }
  if (!pool.isScheduled()) addDevices(config, pool, spec);
}

void addMountChecks(Spec& spec) {
  if (!spec.container.runtime) return;
  for (const auto& mount : spec.container.mounts) {
    spec.checks.mountSources.push_back(mount.substr(0, mount.find(':')));
  }
}

}  // namespace sweepd
