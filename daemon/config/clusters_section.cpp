#include "cluster/jobs/slurm_output.hpp"
#include "daemon/config/sections.hpp"

namespace sweepd {
namespace {

constexpr int64_t kFirstUnprivilegedPort = 1024;
constexpr int64_t kMaxPoolNodes = 100'000;
constexpr int64_t kMaxGpusPerNode = 4096;

/// Paths on another host cannot start at this host's configuration file.
std::string pathOnCluster(const Config& config, const Cluster& cluster, const Fields& fields,
                          std::string_view key, const std::string& path) {
  if (!cluster.ssh) return config.resolve(path);
  if (!path.starts_with('/')) fields.error(key, "must be an absolute path on " + *cluster.ssh);
  return path;
}

class PoolReader {
 public:
  PoolReader(Fields fields, const Config& config, const Cluster& cluster)
      : fields_(std::move(fields)), config_(config), cluster_(cluster) {}

  Pool read(const std::string& key) {
    Pool pool{.key = key,
              .name = key,
              .where = fields_.where(),
              .cluster = cluster_.name,
              .backend = cluster_.backend,
              .srtSlurm = cluster_.srtSlurm};
    pool.sku = fields_.text("sku", key);
    pool.runners = fields_.has("runners") ? fields_.texts("runners") : Strings{key};
    pool.scheduler = readScheduler();
    pool.nodes = fields_.integer("nodes", pool.nodes, 1, kMaxPoolNodes);
    pool.gpusPerNode = fields_.integer("gpus-per-node", pool.gpusPerNode, 1, kMaxGpusPerNode);
    pool.exclusive = fields_.flag("exclusive", pool.exclusive);
    pool.maxGpus = fields_.positive("max-gpus");
    if (pool.exclusive && pool.maxGpus && *pool.maxGpus < pool.gpusPerNode) {
      fields_.error(
          "max-gpus",
          fmt::format("is less than the {} GPUs that every job holds on an exclusive pool",
                      pool.gpusPerNode));
    }
    pool.timeLimit = fields_.duration("time-limit", pool.timeLimit);
    readPorts(pool);
    pool.env = fields_.environment("env");
    checkVisibleDevices(pool);
    pool.arch = fields_.choice("arch", {"x86_64", "aarch64"});
    pool.container = readContainer();
    for (const auto& [name, path] : fields_.environment("caches")) {
      pool.caches[name] = pathFor("caches", path);
    }
    for (const auto& path : fields_.texts("models")) pool.models.push_back(pathFor("models", path));
    for (const auto& [model, path] : fields_.textMap("model-paths")) {
      pool.modelPaths[model] = pathFor("model-paths", path);
    }
    pool.fabric = readFabric();
    pool.networkInterface = fields_.text("network-interface");
    pool.runnerNames = fields_.texts("runner-names");
    pool.checksGpus = fields_.flag("gpu-check", pool.checksGpus);
    if (fields_.has("gpu-wait")) pool.gpuWait = fields_.durationOrZero("gpu-wait", {});
    pool.freeDiskBytes = fields_.size("min-free-disk", pool.freeDiskBytes);
    fields_.rejectUnknown();
    return pool;
  }

 private:
  [[nodiscard]] std::string pathFor(std::string_view key, const std::string& path) const {
    return pathOnCluster(config_, cluster_, fields_, key, path);
  }

  /// A list is joined by commas, as in runners.yaml.
  Environment readFabric() {
    Environment facts;
    Fields fabric = fields_.child("fabric");
    for (const auto& [name, value] : fields_.members("fabric")) {
      Strings parts;
      for (const auto& item : value->isScalar() ? std::vector{value} : value->items) {
        parts.push_back(item->text);
      }
      if (parts.empty() || contains(parts, "")) {
        fabric.error(name->text, "needs a value, or a list of values");
      }
      facts[name->text] = join(parts, ",");
    }
    return facts;
  }

  Strings readExcludedNodes() {
    const auto node = fields_.get("exclude");
    const bool isOneList = node && node->isScalar();
    return slurm::expandHostList(isOneList ? node->text : join(fields_.texts("exclude"), ","));
  }

  Strings readOptions(std::string_view key) {
    Strings options = fields_.texts(key);
    if (!options.empty() && !options.front().starts_with('-')) {
      fields_.error(key, "write each as an option, such as --mem=0");
    }
    return options;
  }

  SchedulerSettings readScheduler() {
    SchedulerSettings settings{.partition = fields_.text("partition"),
                               .gres = fields_.text("gres", "gpu:{gpus}"),
                               .account = fields_.text("account"),
                               .qos = fields_.text("qos"),
                               .arguments = readOptions("sbatch-args"),
                               .excludedNodes = readExcludedNodes(),
                               .stepArguments = readOptions("srun-args"),
                               .cpusPerGpu = fields_.positive("cpus-per-gpu", 4096)};
    if (fields_.has("mem-per-gpu")) {
      settings.memoryMibPerGpu = fields_.size("mem-per-gpu", kMebibyte) / kMebibyte;
      if (settings.memoryMibPerGpu == 0) {
        fields_.error("mem-per-gpu", "write a size with its unit, such as 200GiB");
      }
    }
    if (!settings.gres.empty() && !mentions(settings.gres, "{gpus}")) {
      fields_.error("gres", "must hold `{gpus}`, or be empty to ask for none");
    }
    if (cluster_.backend->schedules()) return settings;
    for (const auto* key : {"partition", "gres", "account", "qos", "sbatch-args", "exclude",
                            "srun-args", "cpus-per-gpu", "mem-per-gpu", "import", "import-args"}) {
      if (fields_.has(key)) {
        fields_.warn(key,
                     "has no effect on the local back end; did you mean to set `backend: slurm`?");
      }
    }
    return settings;
  }

  void readPorts(Pool& pool) {
    const auto node = fields_.get("ports");
    if (!node) return;
    const size_t dash = node->text.find('-');
    const auto first = parseInteger(trim(node->text.substr(0, dash)));
    const auto last =
        dash == std::string::npos ? first : parseInteger(trim(node->text.substr(dash + 1)));
    if (!first || !last || *first < kFirstUnprivilegedPort || *last < *first ||
        *last > UINT16_MAX) {
      fields_.error("ports", "write a range within 1024-65535, such as 18000-18999");
      return;
    }
    pool.firstPort = static_cast<int>(*first);
    pool.lastPort = static_cast<int>(*last);
  }

  void checkVisibleDevices(const Pool& pool) const {
    const auto devices = pool.env.find("CUDA_VISIBLE_DEVICES");
    if (pool.isScheduled() || devices == pool.env.end()) return;
    if (std::ssize(split(devices->second, ',')) < pool.gpus()) {
      fields_.error("env", "CUDA_VISIBLE_DEVICES lists fewer GPUs than the pool has");
    }
  }

  /// As SOURCE:TARGET, where a mount without a target keeps its path.
  std::string readMount(const std::string& mount) {
    const size_t colon = mount.find(':');
    const std::string source = pathFor("mounts", mount.substr(0, colon));
    if (contains(mount, ',')) fields_.error("mounts", "a mount cannot hold a comma");
    return source + ":" + (colon == std::string::npos ? source : mount.substr(colon + 1));
  }

  ContainerSettings readContainer() {
    ContainerSettings container;
    container.runtime =
        parseEnum<ContainerRuntime>(fields_.choice("container", {"pyxis", "apptainer", "none"}));
    if (container.runtime == ContainerRuntime::Pyxis && !cluster_.backend->schedules()) {
      fields_.error("container", "pyxis is a Slurm plugin; use apptainer on the local back end");
    }
    if (container.runtime && cluster_.workDir.find_first_of(",:") != std::string::npos) {
      fields_.error("container", "a work-dir with `,` or `:` cannot be mounted");
    }
    container.imageDir = cluster_.workDir + "/images";
    if (fields_.has("image-dir")) {
      container.imageDir = pathFor("image-dir", fields_.text("image-dir"));
    }
    container.importPlace = fields_.choice<ImportPlace>("import").value_or(ImportPlace::Auto);
    if (!cluster_.backend->schedules()) container.importPlace = ImportPlace::LoginNode;
    container.importArguments = fields_.has("import-args")
                                    ? readOptions("import-args")
                                    : Strings{"--cpus-per-task=8", "--mem=16G"};
    container.workspace = fields_.text("workspace", "/workspace");
    if (!container.workspace.starts_with('/')) {
      fields_.error("workspace", "must be an absolute path");
    }
    for (const auto& mount : fields_.texts("mounts")) container.mounts.push_back(readMount(mount));
    return container;
  }

  Fields fields_;
  const Config& config_;
  const Cluster& cluster_;
};

std::string readWorkDir(Fields& fields, const Config& config, const Cluster& cluster) {
  // A scheduler's nodes must see it, and state-dir is often on the login node's own disk.
  std::string fallback =
      cluster.backend->schedules() ? "work" : (config.stateDir / "work").string();
  if (cluster.ssh) {
    fields.require({"work-dir"});
    fallback = "/";
  }
  std::string workDir =
      pathOnCluster(config, cluster, fields, "work-dir", fields.text("work-dir", fallback));
  if (cluster.backend->schedules() && contains(workDir, '\\')) {
    fields.error("work-dir", "Slurm cannot write logs under a path with a backslash");
  }
  return workDir;
}

void readCluster(Fields fields, const std::string& name, Config& config) {
  Cluster cluster{.name = name, .where = fields.where()};
  cluster.backend = &backendNamed(fields.choice("backend", backendNames(), localBackend().name()));
  cluster.ssh = unlessEmpty(fields.text("ssh"));
  cluster.sshOptions = fields.texts("ssh-options");
  if (cluster.ssh && (cluster.ssh->starts_with('-') || contains(*cluster.ssh, ' '))) {
    fields.error("ssh", "write user@host; options go in `ssh-options`");
  }
  cluster.workDir = readWorkDir(fields, config, cluster);
  for (const auto& [variable, path] : fields.environment("secrets")) {
    cluster.secrets[variable] = config.resolve(path);
  }
  cluster.settleTime = fields.durationOrZero("settle-time", cluster.settleTime);
  cluster.maxLoading = fields.positive("max-loading");
  if (fields.has("srt-slurm")) {
    cluster.srtSlurm =
        pathOnCluster(config, cluster, fields, "srt-slurm", fields.text("srt-slurm"));
  }

  const auto pools = fields.members("pools");
  if (pools.empty()) fields.error("pools", "needs at least one pool");
  for (const auto& [key, node] : pools) {
    checkName(*key, fields.problems());
    PoolReader reader(fields.nested(node, "pools." + key->text), config, cluster);
    config.pools.push_back(reader.read(key->text));
  }
  fields.rejectUnknown();
  config.clusters.push_back(std::move(cluster));
}

}  // namespace

void checkName(const yaml::Node& name, Problems& problems) {
  if (isPlainName(name.text)) return;
  problems.error(name.where, name.text, "a name takes letters, digits, `-`, `_` and `.`");
}

void readClusters(Fields& top, Config& config) {
  for (const auto& [key, node] : top.members("clusters")) {
    checkName(*key, top.problems());
    readCluster(top.nested(node, "clusters." + key->text), key->text, config);
  }
  if (config.clusters.empty()) {
    const auto thisHost =
        yaml::fromJson(Json::parse(R"({"pools": {"local": {"runners": ["*"]}}})"));
    readCluster(top.nested(thisHost, "clusters"), "local", config);
  }

  std::map<std::string, int> uses;
  for (const auto& pool : config.pools) ++uses[pool.key];
  for (auto& pool : config.pools) {
    if (uses[pool.key] > 1) pool.name = pool.cluster + "." + pool.key;
  }
}

}  // namespace sweepd
