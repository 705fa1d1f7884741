#include "daemon/cli/local/init_clusters.hpp"

#include <set>
#include "cluster/agent/node/gpu_tool.hpp"
#include "cluster/jobs/slurm_partitions.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/config/inferencex_clusters.hpp"
#include "daemon/config/pool.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

constexpr auto kLocalClusterText =
    R"(  # sinfo shows no partition with GPUs, so jobs run on this host.
  local:
    backend: local
    pools:
      local:
        runners: ["*"]
        gpus-per-node: {}
)";

constexpr auto kUnknownPoolText = R"(      gpu:  # sinfo could not tell, so fill this in
        runners: ["*"]
        # partition: NAME
        nodes: 1
        gpus-per-node: 8
)";

constexpr auto kSlurmClusterText = R"(  {name}:
    backend: slurm
    work-dir: {work}  # must be visible to the compute nodes
    # secrets: {{HF_TOKEN: hf.token}}
    pools:
)";

constexpr auto kPoolText = R"(      {name}:
        runners: {runners}  # the recipes' labels that this pool serves
        partition: {partition}
        nodes: {nodes}
        gpus-per-node: {gpus}
        time-limit: {minutes}m
)";

/// Shown as comments where nothing is known of them.
constexpr std::array<std::pair<const char*, const char*>, 3> kHints{
    {{"account", "NAME"},
     {"arch", "aarch64  # for GB200 and GB300 nodes"},
     {"container", "pyxis  # or apptainer"}}};

std::string settingText(const std::string& key, const Json& value) {
  if (!value.is_structured()) return fmt::format("        {}: {}\n", key, dump(value));
  std::string text = fmt::format("        {}:\n", key);
  for (const auto& [name, item] : value.items()) {
    text += fmt::format("          {} {}\n", value.is_array() ? "-" : dump(name) + ":", dump(item));
  }
  return text;
}

/// What every pool on Slurm should have.
Json withUsualSettings(Json settings, const ClusterWishes& wishes, bool hasContainer) {
  if (hasContainer && wishes.allowsContainer) settings.emplace("container", "pyxis");
  // Without a container, jobs find the user's own cache. A starter's user may have filled that one.
  if (!wishes.servesEveryRunner || settings.contains("container")) {
    settings["caches"].emplace("HF_HUB_CACHE", "cache/huggingface");
  }
  for (const auto& [name, value] : wishes.env) settings["env"][name] = value;
  return settings;
}

std::string settingsText(const Json& settings) {
  std::string text;
  for (const auto& [key, value] : settings.items()) text += settingText(key, value);
  return text;
}

/// Slurm may keep some memory back for the system.
std::string shareText(const slurm::GpuPartition& partition) {
  const int64_t cpus = partition.cpusPerNode / std::max<int64_t>(1, partition.gpusPerNode);
  const int64_t memoryMib =
      partition.memoryMibPerNode * 95 / 100 / std::max<int64_t>(1, partition.gpusPerNode);
  std::string text;
  if (cpus > 0) {
    text += fmt::format("        cpus-per-gpu: {}  # asked for with `exclusive: false`\n", cpus);
  }
  if (memoryMib > 0) text += fmt::format("        mem-per-gpu: {}MiB\n", memoryMib);
  return text;
}

std::string poolText(const std::string& name, const Strings& labels,
                     const slurm::GpuPartition& partition, const Json& settings) {
  const Duration usual = Pool().timeLimit;
  const Duration timeLimit =
      partition.timeLimit ? std::min<Duration>(*partition.timeLimit, usual) : usual;
  std::string text =
      fmt::format(kPoolText, fmt::arg("name", dump(replaceUnless(name, "", '-'))),
                  fmt::arg("runners", dump(labels)), fmt::arg("partition", dump(partition.name)),
                  fmt::arg("nodes", partition.nodes), fmt::arg("gpus", partition.gpusPerNode),
                  fmt::arg("minutes", timeLimit / 1min));
  text += shareText(partition) + settingsText(settings);
  for (const auto& [key, hint] : kHints) {
    if (!settings.contains(key)) text += fmt::format("        # {}: {}\n", key, hint);
  }
  return text;
}

Json settingsWithSku(const InferenceXCluster& cluster) {
  Json settings{{"sku", hardwareFamily(cluster.name)}};
  settings.update(cluster.settings);
  return settings;
}

/// Without Slurm to ask, the number of its GitHub runners stands for its nodes.
std::string poolTextAsDescribed(const InferenceXCluster& cluster) {
  const Json settings = withUsualSettings(settingsWithSku(cluster), {}, true);
  return poolText(cluster.name, cluster.labels,
                  {.name = cluster.partitions.front(),
                   .gpusPerNode = cluster.gpusPerNode,
                   .nodes = std::max<int64_t>(1, cluster.runners)},
                  settings);
}

std::string asComment(const std::string& text) {
  std::string comment;
  for (const auto& line : split(text, '\n')) {
    if (!line.empty()) comment += "      # " + line.substr(6) + "\n";
  }
  return comment;
}

std::string skuOf(const slurm::GpuPartition& partition) {
  return lowercase(partition.gpuType.empty() ? partition.name : partition.gpuType);
}

bool isOfFamily(const std::string& sku, const std::string& label) {
  return contains(split(replaceAll(sku, "_", "-"), '-'), hardwareFamily(label));
}

/// Partition names such as `batch` are common, so the GPUs must agree too.
bool isPartitionOf(const InferenceXCluster& cluster, const slurm::GpuPartition& partition) {
  const bool gpusAgree = partition.gpuType.empty() ? partition.gpusPerNode == cluster.gpusPerNode
                                                   : isOfFamily(skuOf(partition), cluster.name);
  return contains(cluster.partitions, partition.name) && gpusAgree;
}

bool hasPyxis() {
  return mentions(runCommand({{"srun", "--help"}}, 30s).output, "--container-image");
}

/// Writes the pools of this host's Slurm, and gives each runner label to the first that fits it.
class PoolWriter {
 public:
  PoolWriter(const Catalog& catalog, ClusterWishes wishes)
      : wishes_(std::move(wishes)), hasPyxis_(hasPyxis()) {
    for (const auto& recipe : catalog.recipes()) unservedLabels_.insert(recipe.runner);
    for (const auto& [label, names] : catalog.runners().labels) unservedLabels_.insert(label);
  }

  std::string textOf(const InferenceXCluster& cluster, const slurm::GpuPartition& partition) {
    for (const auto& label : cluster.labels) unservedLabels_.erase(label);
    return poolText(freeName(cluster.name, partition), cluster.labels, partition,
                    completed(settingsWithSku(cluster), partition));
  }

  std::string textOf(const slurm::GpuPartition& partition) {
    const std::string sku = skuOf(partition);
    Strings labels;
    for (const auto& label : unservedLabels_) {
      if (isOfFamily(sku, label)) labels.push_back(label);
    }
    for (const auto& label : labels) unservedLabels_.erase(label);
    // One curve is of one kind of GPU, so only the first pool gets them.
    if (wishes_.servesEveryRunner && names_.empty()) labels = {"*"};
    return poolText(freeName(sku, partition), labels, partition,
                    completed(Json::object(), partition));
  }

  [[nodiscard]] std::string noteOnUnserved() const {
    if (unservedLabels_.empty()) return "";
    const std::string labels = join({unservedLabels_.begin(), unservedLabels_.end()}, ", ");
    return "# No partition was recognised for: " + replaceAll(labels, "\n", " ") + "\n";
  }

 private:
  std::string freeName(const std::string& wanted, const slurm::GpuPartition& partition) {
    return names_.insert(wanted).second ? wanted : wanted + "-" + partition.name;
  }

  [[nodiscard]] Json completed(Json settings, const slurm::GpuPartition& partition) const {
    settings.emplace(
        "gres", partition.gpuType.empty() ? "gpu:{gpus}" : "gpu:" + partition.gpuType + ":{gpus}");
    return withUsualSettings(std::move(settings), wishes_, hasPyxis_);
  }

  ClusterWishes wishes_;
  bool hasPyxis_;
  std::set<std::string> unservedLabels_;
  std::set<std::string> names_;
};

std::string clusterOfThisHost(const Catalog& catalog, const ClusterWishes& wishes,
                              const std::vector<InferenceXCluster>& described,
                              const std::vector<slurm::GpuPartition>& partitions) {
  PoolWriter pools(catalog, wishes);
  std::string text =
      fmt::format(kSlurmClusterText, fmt::arg("name", "main"), fmt::arg("work", "work"));
  std::string elsewhere;
  std::set<const slurm::GpuPartition*> claimed;
  for (const auto& cluster : described) {
    bool isHere = false;
    for (const auto& partition : partitions) {
      if (!isPartitionOf(cluster, partition)) continue;
      isHere = true;
      claimed.insert(&partition);
      text += pools.textOf(cluster, partition);
    }
    if (!isHere) elsewhere += asComment(poolTextAsDescribed(cluster));
  }
  for (const auto& partition : partitions) {
    if (!claimed.contains(&partition)) text += pools.textOf(partition);
  }
  if (!elsewhere.empty()) {
    text +=
        "      # runners.yaml also describes these, and sinfo shows none of their partitions:\n" +
        elsewhere;
  }
  return text + pools.noteOnUnserved();
}

int64_t gpusOfThisHost() {
  try {
    const auto vendor = agent::vendorOfTool();
    const int64_t found = vendor ? std::ssize(agent::listGpus(*vendor)) : 0;
    if (found > 0) return found;
  } catch (const std::runtime_error& error) {
    printNotice(std::string("warning: ") + error.what());
  }
  return 0;
}

std::string localClusterText(const ClusterWishes& wishes) {
  // A starter without GPUs runs on the CPU, where two points at once would disturb each other.
  const int64_t usual = wishes.servesEveryRunner ? 1 : Pool().gpusPerNode;
  const int64_t found = gpusOfThisHost();
  return fmt::format(kLocalClusterText, found > 0 ? found : usual) +
         (wishes.env.empty() ? "" : settingText("env", wishes.env));
}

}  // namespace

std::string clustersText(const Catalog& catalog, const ClusterWishes& wishes) {
  const auto described = clustersIn(catalog.runners());
  std::vector<slurm::GpuPartition> partitions;
  try {
    partitions = slurm::listGpuPartitions();
  } catch (const std::runtime_error& error) {
    printNotice(fmt::format("warning: {}; so the pools need your correction", error.what()));
    // Debian's sinfo is also on hosts that belong to no cluster.
    const bool hasSlurm = !mentions(error.what(), "configuration source");
    if (hasSlurm && described.empty()) {
      return fmt::format(kSlurmClusterText, fmt::arg("name", "main"), fmt::arg("work", "work")) +
             kUnknownPoolText + settingsText(withUsualSettings(Json::object(), wishes, hasPyxis()));
    }
  }
  if (!partitions.empty()) return clusterOfThisHost(catalog, wishes, described, partitions);
  if (described.empty()) return localClusterText(wishes);

  std::string text =
      "  # sinfo shows no GPUs here, so these are all of runners.yaml. Keep yours, correct their "
      "`nodes`,\n"
      "  # and give each an `ssh: user@login-node` with an absolute `work-dir`.\n";
  for (const auto& cluster : described) {
    const std::string name = replaceUnless(cluster.name, "", '-');
    text += fmt::format(kSlurmClusterText, fmt::arg("name", dump(name)),
                        fmt::arg("work", "work/" + name)) +
            poolTextAsDescribed(cluster);
  }
  return text;
}

}  // namespace sweepd::cli
