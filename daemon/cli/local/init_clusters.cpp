#include "daemon/cli/local/init_clusters.hpp"

#include <set>
#include "cluster/jobs/slurm_partitions.hpp"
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
  for (const auto& [key, value] : settings.items()) text += settingText(key, value);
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
  Json settings = settingsWithSku(cluster);
  settings.emplace("container", "pyxis");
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
  explicit PoolWriter(const Catalog& catalog) : hasPyxis_(hasPyxis()) {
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
    if (hasPyxis_) settings.emplace("container", "pyxis");
    return settings;
  }

  bool hasPyxis_;
  std::set<std::string> unservedLabels_;
  std::set<std::string> names_;
};

std::string clusterOfThisHost(const Catalog& catalog,
                              const std::vector<InferenceXCluster>& described,
                              const std::vector<slurm::GpuPartition>& partitions) {
  PoolWriter pools(catalog);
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

}  // namespace

std::string clustersText(const Catalog& catalog) {
  const auto described = clustersIn(catalog.runners());
  const auto partitions = slurm::listGpuPartitions();
  if (!partitions.empty()) return clusterOfThisHost(catalog, described, partitions);
  if (described.empty()) return kLocalClusterText;

  std::string text =
      "  # This host has no Slurm, so these are all of runners.yaml. Keep yours, correct their "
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
