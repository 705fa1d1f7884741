#include "cluster/agent/node/facts.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#include "cluster/agent/node/gpu_tool.hpp"
#include "cluster/agent/node/sockets.hpp"
#include "cluster/process/child.hpp"

namespace sweepd::agent {
namespace {

int64_t usableCpus(Environment& env, int64_t cpusOfNode) {
  cpu_set_t allowed{};
  const int64_t bound =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : cpusOfNode;
  const int64_t granted = leadingInteger(env["SLURM_CPUS_ON_NODE"]);
  if (granted == 0) return bound;
  // Without binding, the job may run anywhere, but others count on what it was not granted.
  return bound < cpusOfNode ? std::min(bound, granted) : granted;
}

/// Nothing where Slurm grants all of it.
std::optional<int64_t> grantedMemoryMib(Environment& env, int64_t cpus, int64_t gpus) {
  for (const auto& [variable, count] : {std::pair{"SLURM_MEM_PER_GPU", gpus},
                                        {"SLURM_MEM_PER_CPU", cpus},
                                        {"SLURM_MEM_PER_NODE", 1}}) {
    if (const int64_t each = leadingInteger(env[variable]); each > 0) return each * count;
  }
  return std::nullopt;
}

}  // namespace

void addGpuFacts(const Strings& devices, PlaceFacts& facts) {
  const auto vendor = vendorOfTool();
  if (!vendor) {
    facts.gpuError = "neither nvidia-smi nor amd-smi is on the PATH";
    return;
  }
  facts.hasGpuTool = true;
  try {
    for (const auto& gpu : listNamedGpus(*vendor)) {
      if (gpu.isAmong(devices)) facts.gpus.push_back({gpu.name, gpu.totalMib, gpu.isInUse()});
    }
  } catch (const std::runtime_error& error) {
    facts.gpuError = error.what();
  }
}

void addResourceFacts(Environment env, int64_t gpus, PlaceFacts& facts) {
  facts.cpusOfNode = sysconf(_SC_NPROCESSORS_ONLN);
  facts.cpus = usableCpus(env, facts.cpusOfNode);
  facts.memoryMibOfNode =
      sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / static_cast<int64_t>(kMebibyte);
  facts.memoryMib = grantedMemoryMib(env, facts.cpus, gpus).value_or(facts.memoryMibOfNode);
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  if (locked.rlim_cur != RLIM_INFINITY) {
    facts.lockableKib = std::max<int64_t>(1, static_cast<int64_t>(locked.rlim_cur / 1024));
  }
}

void addPortFacts(PortRange range, PlaceFacts& facts) {
  std::set<int> taken;
  for (const auto& [endpoint, inode] : tcpListeners()) {
    if (endpoint.port >= range.first && endpoint.port <= range.last) taken.insert(endpoint.port);
  }
  facts.freePorts = range.last - range.first + 1 - std::ssize(taken);
  const Strings ephemeral = words(readKernelFile("/proc/sys/net/ipv4/ip_local_port_range"));
  if (ephemeral.size() != 2) return;
  facts.firstEphemeralPort = leadingInteger(ephemeral[0]);
  facts.lastEphemeralPort = leadingInteger(ephemeral[1]);
}

PathFacts factsOfPath(const std::string& path) {
  std::error_code error;
  const uintmax_t available = fs::space(path, error).available;
  return {.exists = access(path.c_str(), F_OK) == 0,
          .isWritable = access(path.c_str(), W_OK) == 0,
          .freeBytes = error ? 0 : static_cast<int64_t>(available)};
}

std::optional<std::string> versionOf(const std::string& program, const Environment& env) {
  // Through bash, as a job's commands are, so that the pool's PATH counts.
  const Finished asked = runCommand(
      {{"bash", "--norc", "-c", R"(PATH=$PATH:/usr/sbin exec "$0" --version)", program}, env}, 30s);
  if (!asked.ok()) return std::nullopt;
  return asked.output.substr(0, asked.output.find('\n'));
}

}  // namespace sweepd::agent
