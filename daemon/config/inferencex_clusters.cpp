#include "daemon/config/inferencex_clusters.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kClusterPrefix = "cluster:";
constexpr std::string_view kFabricPrefix = "@fabric.";

std::string pathOfVolume(const Json& slurm, const std::string& name) {
  return textOf(dig(slurm, {"volumes", name, "path"}));
}

Strings mountsOf(const Json& slurm) {
  std::map<std::string, std::string> sourceByTarget;
  for (const auto* key : {"agentic-volume-mounts", "volume-mounts"}) {
    for (const auto& [volume, target] : dig(slurm, {"srt-slurm", key}).items()) {
      sourceByTarget[textOf(target)] = pathOfVolume(slurm, volume);
    }
  }
  for (const auto& [source, target] : dig(slurm, {"srt-slurm", "mounts"}).items()) {
    sourceByTarget[textOf(target)] = source;
  }
  Strings mounts;
  for (const auto& [target, source] : sourceByTarget) {
    if (!source.empty()) mounts.push_back(fmt::format("{}:{}", source, target));
  }
  return mounts;
}

Environment cachesOf(const Json& slurm) {
  Environment caches;
  for (const auto& [variable, volume] : {std::pair{"HF_HUB_CACHE", "hf-hub-cache"},
                                         {"AIPERF_DATASET_MMAP_CACHE_DIR", "aiperf-cache"}}) {
    if (const auto path = unlessEmpty(pathOfVolume(slurm, volume))) caches[variable] = *path;
  }
  return caches;
}

Environment modelPathsOf(const Json& record) {
  Environment paths;
  for (const auto& [model, entry] : dig(record, {"models", "entries"}).items()) {
    const Json& copy = entry.is_array() && !entry.empty() ? entry.front() : entry;
    const std::string root = pathOfVolume(field(record, "slurm"), textOf(copy, "root"));
    if (!root.empty()) paths[model] = fmt::format("{}/{}", root, textOf(copy, "dir"));
  }
  return paths;
}

Environment variablesOf(const Json& record, const Environment& fabric) {
  Environment env;
  for (const Json* block : {&field(record, "env"), &dig(record, {"slurm", "srt-slurm", "env"})}) {
    for (const auto& [name, value] : block->items()) {
      const std::string text = textOf(value);
      const auto fact = text.starts_with(kFabricPrefix)
                            ? fabric.find(text.substr(kFabricPrefix.size()))
                            : fabric.end();
      env[name] = fact == fabric.end() ? text : fact->second;
    }
  }
  return env;
}

/// sweepd gives pyxis its arguments itself.
Strings stepArgumentsOf(const Json& slurm) {
  Strings arguments;
  for (const auto& argument : field(slurm, "srun-args")) {
    if (!mentions(textOf(argument), "container-")) arguments.push_back(textOf(argument));
  }
  return arguments;
}

Json poolSettingsOf(const Json& record, const Environment& fabric) {
  const Json& slurm = field(record, "slurm");
  Strings arguments;
  if (const auto cpus = unlessEmpty(textOf(slurm, "cpus-per-task"))) {
    arguments.push_back("--cpus-per-task=" + *cpus);
  }
  const Json all{{"gres", field(slurm, "gres")},
                 {"account", field(slurm, "account")},
                 {"exclusive", field(slurm, "exclusive")},
                 {"exclude", field(slurm, "exclude")},
                 {"sbatch-args", arguments},
                 {"srun-args", stepArgumentsOf(slurm)},
                 {"arch", field(record, "arch")},
                 {"image-dir", dig(slurm, {"squash", "dir"})},
                 {"mounts", mountsOf(slurm)},
                 {"caches", cachesOf(slurm)},
                 {"model-paths", modelPathsOf(record)},
                 {"fabric", fabric},
                 {"network-interface", dig(slurm, {"srt-slurm", "network-interface"})},
                 {"env", variablesOf(record, fabric)}};
  Json stated = Json::object();
  for (const auto& [key, value] : all.items()) {
    if (!value.empty() && !textOf(value).empty()) stated[key] = value;
  }
  return stated;
}

}  // namespace

std::vector<InferenceXCluster> clustersIn(const Runners& runners) {
  std::vector<InferenceXCluster> clusters;
  for (const auto& [clusterLabel, shape] : runners.shapes) {
    const Json& slurm = field(shape.record, "slurm");
    if (!slurm.is_object()) continue;
    InferenceXCluster cluster{
        .name = clusterLabel.substr(kClusterPrefix.size()),
        .partitions = {textOf(slurm, "partition")},
        .gpusPerNode = shape.gpus,
        .settings = poolSettingsOf(shape.record, runners.fabricOf(clusterLabel))};
    for (const auto& partition : field(slurm, "partitions")) {
      cluster.partitions.push_back(textOf(partition));
    }
    for (const auto& [label, names] : runners.labels) {
      if (contains(runners.clustersOf(label), clusterLabel)) cluster.labels.push_back(label);
      if (label == clusterLabel) cluster.runners = std::ssize(names);
    }
    clusters.push_back(std::move(cluster));
  }
  return clusters;
}

}  // namespace sweepd
