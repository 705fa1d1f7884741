#include "daemon/config_sections.hpp"

#include "cluster/site/slurm.hpp"

namespace sweepd {
namespace {

void checkName(const yaml::Node& name, Problems& problems) {
  if (name.text.empty() ||
      !isVariableName("_" + replaceAll(replaceAll(name.text, "-", "_"), ".", "_"))) {
    problems.error(name.where, name.text, "a name takes letters, digits, `-`, `_` and `.`");
  }
}

void readPorts(Fields& fields, Pool& pool) {
  const auto node = fields.get("ports");
  if (!node) return;
  const int64_t first = parseInteger(trim(node->text.substr(0, node->text.find('-')))).value_or(0);
  const int64_t last = parseInteger(trim(node->text.substr(node->text.find('-') + 1))).value_or(0);
  if (first < 1024 || last < first || last > 65535) {
    return fields.error("ports", "write a range within 1024-65535, such as 18000-18999");
  }
  pool.firstPort = static_cast<int>(first);
  pool.lastPort = static_cast<int>(last);
}

/// Paths on another host cannot start at this host's configuration file.
std::string clusterPath(const Config& config, const Cluster& cluster, const Fields& fields,
                        std::string_view key, const std::string& path) {
  if (cluster.ssh.empty()) return resolvePath(config, path);
  if (!path.starts_with('/')) fields.error(key, "must be an absolute path on " + cluster.ssh);
  return path;
}

void readContainer(Fields& fields, const Config& config, const Cluster& cluster, Pool& pool) {
  pool.container = fields.choice("container", {"pyxis", "apptainer", "none"});
  if (pool.container == "none") pool.container.clear();
  if (pool.container == "pyxis" && !pool.slurm) {
    fields.error("container", "pyxis is a Slurm plugin; use apptainer on the local back end");
  }
  pool.imageDir = fields.has("image-dir")
                      ? clusterPath(config, cluster, fields, "image-dir", fields.text("image-dir"))
                      : cluster.workDir + "/images";
  pool.workspace = fields.text("workspace", "/workspace");
  if (!pool.workspace.starts_with('/')) fields.error("workspace", "must be an absolute path");
  for (const auto& mount : fields.texts("mounts")) {
    const size_t colon = mount.find(':');
    const std::string source =
        clusterPath(config, cluster, fields, "mounts", mount.substr(0, colon));
    pool.mounts.push_back(source +
                          (colon == std::string::npos ? ":" + source : mount.substr(colon)));
    if (contains(mount, ',')) fields.error("mounts", "a mount cannot hold a comma");
  }
  for (const auto& [name, path] : fields.environment("caches")) {
    pool.caches[name] = clusterPath(config, cluster, fields, "caches", path);
  }
  for (const auto& path : fields.texts("models")) {
    pool.models.push_back(clusterPath(config, cluster, fields, "models", path));
  }
  if (!pool.container.empty() && cluster.workDir.find_first_of(",:") != std::string::npos) {
    fields.error("container", "a work-dir with `,` or `:` cannot be mounted");
  }
}

void readSlurmSettings(Fields& fields, Pool& pool) {
  pool.partition = fields.text("partition");
  pool.gres = fields.text("gres", "gpu:{gpus}");
  pool.account = fields.text("account");
  pool.qos = fields.text("qos");
  pool.sbatchArguments = fields.texts("sbatch-args");
  const auto exclude = fields.get("exclude");
  pool.exclude = slurm::expandHostList(
      exclude && exclude->isScalar() ? exclude->text : join(fields.texts("exclude"), ","));
  if (!pool.gres.empty() && pool.gres.find("{gpus}") == std::string::npos) {
    fields.error("gres", "must hold `{gpus}`, or be empty to ask for none");
  }
  if (!pool.sbatchArguments.empty() && !pool.sbatchArguments[0].starts_with('-')) {
    fields.error("sbatch-args", "write each as an option, such as --mem=0");
  }
  for (const auto* key : {"partition", "gres", "account", "qos", "sbatch-args", "exclude"}) {
    if (!pool.slurm && fields.has(key)) {
      fields.warn(key,
                  "has no effect on the local back end; did you mean to set `backend: slurm`?");
    }
  }
}

Pool readPool(Fields fields, const std::string& name, const Config& config,
              const Cluster& cluster) {
  Pool pool{.name = name,
            .where = fields.where(),
            .cluster = cluster.name,
            .sku = fields.text("sku", name),
            .slurm = cluster.slurm};
  pool.runners = fields.has("runners") ? fields.texts("runners") : Strings{name};
  readSlurmSettings(fields, pool);
  pool.nodes = fields.integer("nodes", 1, 1, 100'000);
  pool.gpusPerNode = fields.integer("gpus-per-node", 8, 1, 4096);
  pool.exclusive = fields.flag("exclusive", true);
  pool.timeLimitMs = fields.duration("time-limit", int64_t{8} * 3'600'000);
  readPorts(fields, pool);
  pool.env = fields.environment("env");
  const auto devices = pool.env.find("CUDA_VISIBLE_DEVICES");
  if (!pool.slurm && devices != pool.env.end() &&
      std::ssize(split(devices->second, ',')) < pool.gpus()) {
    fields.error("env", "CUDA_VISIBLE_DEVICES lists fewer GPUs than the pool has");
  }
  pool.arch = fields.choice("arch", {"x86_64", "aarch64"});
  readContainer(fields, config, cluster, pool);
  pool.runnerNames = fields.texts("runner-names");
  pool.gpuCheck = fields.flag("gpu-check", true);
  pool.gpuWaitMs = fields.duration("gpu-wait", 10'000, true);
  pool.freeDiskBytes = fields.size("min-free-disk", 500'000'000);
  fields.rejectUnknown();
  return pool;
}

void readCluster(Fields fields, const std::string& name, Config& config) {
  Cluster cluster{.name = name,
                  .where = fields.where(),
                  .slurm = fields.choice("backend", {"slurm", "local"}) == "slurm",
                  .ssh = fields.text("ssh"),
                  .sshOptions = fields.texts("ssh-options")};
  if (cluster.ssh.starts_with('-') || contains(cluster.ssh, ' ')) {
    fields.error("ssh", "write user@host; options go in `ssh-options`");
  }
  const std::string fallback = cluster.slurm ? "work" : (config.stateDir / "work").string();
  if (!cluster.ssh.empty()) fields.require({"work-dir"});
  cluster.workDir = clusterPath(config, cluster, fields, "work-dir",
                                fields.text("work-dir", cluster.ssh.empty() ? fallback : "/"));
  if (cluster.slurm && contains(cluster.workDir, '\\')) {
    fields.error("work-dir", "Slurm cannot write logs under a path with a backslash");
  }
  for (const auto& [variable, path] : fields.environment("secrets")) {
    cluster.secrets[variable] = resolvePath(config, path);
  }
  cluster.settleMs = fields.duration("settle-time", cluster.settleMs, true);
  cluster.maxLoading = fields.integer("max-loading", 0);
  const auto pools = fields.members("pools");
  if (pools.empty()) fields.error("pools", "needs at least one pool");
  for (const auto& [key, node] : pools) {
    checkName(*key, fields.problems());
    config.pools.push_back(
        readPool(fields.nested(node, "pools." + key->text), key->text, config, cluster));
  }
  fields.rejectUnknown();
  config.clusters.push_back(std::move(cluster));
}

}  // namespace

bool Pool::serves(const std::string& runner) const {
  return std::ranges::any_of(runners,
                             [&](const auto& pattern) { return globMatch(pattern, runner); });
}

Json Pool::hardware() const {
  return {{"cluster", cluster},
          {"sku", sku},
          {"gpus-per-node", gpusPerNode},
          {"exclusive", exclusive},
          {"arch", arch},
          {"container", container},
          {"env", env},
          {"gres", gres},
          {"mounts", mounts},
          {"models", models},
          {"sbatch-args", sbatchArguments}};
}

void readClusters(Fields& top, Config& config) {
  for (const auto& [key, node] : top.members("clusters")) {
    checkName(*key, top.problems());
    readCluster(top.nested(node, "clusters." + key->text), key->text, config);
  }
  if (config.clusters.empty()) {
    readCluster(
        top.nested(yaml::fromJson({{"pools", {{"local", {{"runners", {"*"}}}}}}}), "clusters"),
        "local", config);
  }
  std::map<std::string, int> uses;
  for (const auto& pool : config.pools) ++uses[pool.name];
  for (auto& pool : config.pools) {
    if (uses[pool.name] > 1) pool.name = pool.cluster + "." + pool.name;
  }
}

}  // namespace sweepd
