#include "daemon/policy/survey_findings.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMibPerGib = 1024;
/// RDMA registers whole KV caches.
constexpr int64_t kEnoughLockableKib = int64_t{16} * 1024 * 1024;
constexpr int64_t kFewestFreePorts = 32;
constexpr std::array kGpuSeries{"a", "b", "gb", "gh", "h", "l", "mi", "v"};

/// Its words of letters and digits, such as `gb200` and `mi355x`. AMD writes some without the x.
std::set<std::string> modelsIn(const std::string& name) {
  std::set<std::string> models;
  for (std::string word : words(replaceAll(replaceUnless(lowercase(name), "", ' '), "_", " "))) {
    const std::string series = word.substr(0, word.find_first_of("0123456789"));
    const bool isModel =
        contains(kGpuSeries, series) && std::ranges::count_if(word, ::isdigit) >= 2;
    if (word.ends_with('x')) word.pop_back();
    if (isModel) models.insert(word);
  }
  return models;
}

const PlaceFacts& placeOfCommands(const NodeSurvey& node) {
  return node.container ? *node.container : node.host;
}

std::string describeMib(int64_t mib) {
  return mib < 10 * kMibPerGib ? fmt::format("{} MiB", mib)
                               : fmt::format("{} GiB", mib / kMibPerGib);
}

std::string describeGpus(const PlaceFacts& facts) {
  if (facts.gpus.empty()) return "none seen";
  return fmt::format("{} x {}, {} each", facts.gpus.size(), facts.gpus[0].name,
                     describeMib(facts.gpus[0].totalMib));
}

PathFacts factsOf(const PlaceFacts& facts, const std::string& path) {
  return facts.paths.contains(path) ? facts.paths.at(path) : PathFacts{};
}

std::string sourceOfMount(const std::string& mount) { return mount.substr(0, mount.find(':')); }

class SurveyJudge {
 public:
  SurveyJudge(const Pool& pool, const NodeSurvey& node, const SurveyExpectations& expected,
              Problems& problems)
      : pool_(pool), node_(node), expected_(expected), problems_(problems) {}

  void judge() {
    judgeGpus();
    judgeShare();
    judgePaths();
    judgePrograms();
    judgeNetwork();
    if (!node_.containerError.empty()) {
      error("the container does not start: " + node_.containerError +
            "; check `container`, `mounts` and the image");
    }
  }

 private:
  void error(const std::string& message) {
    problems_.error(pool_.where, pool_.name, "on " + node_.name + ", " + message);
  }
  void warn(const std::string& message) {
    problems_.warn(pool_.where, pool_.name, "on " + node_.name + ", " + message);
  }

  void judgeGpus() {
    const PlaceFacts& host = node_.host;
    if (!host.gpuError.empty() && host.hasGpuTool) {
      return error(host.gpuError + "; have its driver mended, or `exclude` the node");
    }
    if (!host.gpuError.empty()) {
      return warn("the GPUs are unchecked, since " + host.gpuError +
                  "; put the tool on the job's PATH");
    }
    if (std::ssize(host.gpus) != expected_.gpusPerNode) {
      error(fmt::format("a job that asks for {} GPUs sees {}; correct `gpus-per-node` or `gres`",
                        expected_.gpusPerNode, host.gpus.size()));
    }
    for (const auto& gpu : host.gpus) {
      if (isGpuOfSku(gpu.name, pool_.sku) == false) {
        error(fmt::format(
            "the GPU is `{}`, and the pool's SKU is `{}`; correct `sku`, `partition` or `gres`",
            gpu.name, pool_.sku));
      }
      if (gpu.isBusy) {
        warn("another process holds memory on a GPU of the job; end it, or `exclude` the node");
      }
    }
    // An image for AMD need not hold amd-smi, whereas NVIDIA's hook brings nvidia-smi along.
    const bool isOfNvidia = !host.gpus.empty() && mentions(host.gpus[0].name, "NVIDIA");
    if (node_.container && node_.container->gpus.size() < host.gpus.size() &&
        (isOfNvidia || node_.container->gpuError.empty())) {
      error(
          "the container does not see the job's GPUs; set NVIDIA_VISIBLE_DEVICES: all in `env`, or "
          "on AMD add /dev/kfd and /dev/dri to `mounts`");
    }
  }

  [[nodiscard]] int64_t fairShareOf(int64_t whole) const {
    return whole * expected_.gpusPerNode / pool_.gpusPerNode;
  }

  void judgeShare() {
    const PlaceFacts& facts = placeOfCommands(node_);
    const char* cpuAdvice =
        pool_.exclusive ? "check `sbatch-args` and `srun-args`" : "set `cpus-per-gpu`";
    const bool hasOneCpu = facts.cpus == 1 && pool_.isScheduled();
    if (hasOneCpu || 2 * facts.cpus < fairShareOf(facts.cpusOfNode)) {
      warn(
          fmt::format("a job with {} GPUs gets {} of {} CPUs, which can make its numbers wrong; {}",
                      expected_.gpusPerNode, facts.cpus, facts.cpusOfNode, cpuAdvice));
    }
    if (2 * facts.memoryMib < fairShareOf(facts.memoryMibOfNode)) {
      warn(fmt::format("a job with {} GPUs gets {} of {}; {}", expected_.gpusPerNode,
                       describeMib(facts.memoryMib), describeMib(facts.memoryMibOfNode),
                       pool_.exclusive ? "check `sbatch-args`" : "raise `mem-per-gpu`"));
    }
    if (facts.lockableKib.value_or(kEnoughLockableKib) < kEnoughLockableKib) {
      warn(fmt::format(
          "a job may lock only {} KiB of memory, too little for RDMA between nodes; {} needs "
          "LimitMEMLOCK=infinity",
          facts.lockableKib.value_or(0), pool_.isScheduled() ? "slurmd's unit" : "sweepd's unit"));
    }
  }

  void judgePaths() {
    for (const auto& mount : pool_.container.mounts) {
      const std::string source = sourceOfMount(mount);
      if (pool_.container.runtime && !factsOf(node_.host, source).exists) {
        error("the mount " + source + " does not exist; correct `mounts`");
      }
    }
    for (const auto& [variable, path] : pool_.caches) {
      if (!factsOf(node_.host, path).isWritable) {
        error("the cache " + path + " cannot be written; correct `caches`");
      }
    }
    Strings models = pool_.models;
    for (const auto& [model, path] : pool_.modelPaths) models.push_back(path);
    for (const auto& path : models) {
      if (!factsOf(node_.host, path).exists) {
        warn(
            path +
            " does not exist, so its weights come from the Hub; correct `models` or `model-paths`");
      }
    }
    if (factsOf(node_.host, "/tmp").freeBytes < pool_.freeDiskBytes) {
      error("/tmp has less room than `min-free-disk`; free some, or lower that");
    }
  }

  void judgePrograms() {
    const Environment& versions = node_.host.versions;
    if (expected_.needsPython && !versions.contains(pool_.resultsPython())) {
      error("`" + pool_.resultsPython() +
            "` does not run, and results are processed with it; set INFERENCEX_RESULTS_PYTHON in "
            "`env`");
    }
    const bool hasDiscovery = versions.contains("etcd") && versions.contains("nats-server");
    if (expected_.needsEtcd && !hasDiscovery && !pool_.srtSlurm) {
      warn(
          "Dynamo's recipes lack etcd or nats-server; install both, or set the cluster's "
          "`srt-slurm`");
    }
    if (node_.container && !node_.container->versions.contains("bash")) {
      error("the image has no bash, which runs every command; use another image");
    }
  }

  void judgeNetwork() {
    const PlaceFacts& host = node_.host;
    if (host.freePorts < kFewestFreePorts) {
      warn(fmt::format("only {} of the pool's ports are free; widen or move `ports`",
                       host.freePorts));
    }
    if (pool_.firstPort <= host.lastEphemeralPort && pool_.lastPort >= host.firstEphemeralPort) {
      warn(fmt::format("the kernel gives {}-{} to any connection; move `ports` out of that range",
                       host.firstEphemeralPort, host.lastEphemeralPort));
    }
    if (host.ip.empty()) {
      error("the node has no IPv4 address for other nodes to dial; correct `network-interface`");
    }
    if (!host.peerError.empty()) {
      error("the other node cannot be reached: " + host.peerError +
            "; open `ports` between the nodes, or set `network-interface`");
    }
  }

  const Pool& pool_;
  const NodeSurvey& node_;
  const SurveyExpectations& expected_;
  Problems& problems_;
};

}  // namespace

std::optional<bool> isGpuOfSku(const std::string& gpuName, const std::string& sku) {
  const auto ofGpu = modelsIn(gpuName);
  const auto ofSku = modelsIn(sku);
  if (ofGpu.empty() || ofSku.empty()) return std::nullopt;
  return std::ranges::find_first_of(ofGpu, ofSku) != ofGpu.end();
}

Strings describeSurvey(const Pool& pool, const NodeSurvey& node, bool hasPeer) {
  const PlaceFacts& host = node.host;
  const PlaceFacts& facts = placeOfCommands(node);
  const auto python = host.versions.find(pool.resultsPython());
  Strings lines{
      "GPUs: " + describeGpus(facts.gpuError.empty() ? facts : host),
      fmt::format("CPUs: {}", facts.cpus),
      "memory: " + describeMib(facts.memoryMib),
      "locked memory: " +
          (facts.lockableKib ? fmt::format("{} KiB", *facts.lockableKib) : "unlimited"),
      "Python: " + (python == host.versions.end() ? "none" : python->second),
      fmt::format("ports: {} free in {}-{}", host.freePorts, pool.firstPort, pool.lastPort)};
  if (pool.container.runtime) {
    lines.emplace_back(node.container ? "container: starts" : "container: does not start");
    for (const auto& mount : pool.container.mounts) {
      lines.push_back(
          fmt::format("mount {}: {}", sourceOfMount(mount),
                      factsOf(host, sourceOfMount(mount)).exists ? "present" : "missing"));
    }
  }
  for (const auto& [variable, path] : pool.caches) {
    const PathFacts cache = factsOf(host, path);
    lines.push_back(fmt::format(
        "cache {}: {}", variable,
        cache.isWritable ? describeMib(cache.freeBytes / static_cast<int64_t>(kMebibyte)) + " free"
                         : "not writable"));
  }
  if (hasPeer) {
    lines.push_back(
        fmt::format("network: {} {} the other node", host.ip,
                    host.peerError.empty() && !host.ip.empty() ? "reaches" : "does not reach"));
  }
  return lines;
}

void judgeSurvey(const Pool& pool, const NodeSurvey& node, const SurveyExpectations& expected,
                 Problems& problems) {
  SurveyJudge(pool, node, expected, problems).judge();
}

}  // namespace sweepd
