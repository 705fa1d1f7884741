// A commented configuration, from runners.yaml and sinfo.
#include <iostream>
#include <set>

#include "cluster/jobs/slurm_partitions.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/config/config.hpp"
#include "daemon/git/repository.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::cli {
namespace {

constexpr auto kConfigText =
    R"(# Try it with `sweepd check`, then start `sweepd serve`.
# Relative paths start at this file's folder.
listen: 127.0.0.1:8470
state-dir: state  # on a local disk: SQLite cannot work over NFS
repository: {repository}
base-branch: main

clusters:
{clusters}
# The first launch that matches a point runs it.
launches:
{launches})";

constexpr auto kLocalClusterText =
    R"(  # sinfo shows no partition with GPUs, so jobs run on this host.
  local:
    backend: local
    pools:
      local:
        runners: ["*"]
        gpus-per-node: 8
)";

constexpr auto kSlurmClusterText = R"(  main:
    backend: slurm
    work-dir: work  # must be visible to the compute nodes
    # secrets: {HF_TOKEN: hf.token}
    pools:
)";

constexpr auto kPoolText = R"(      {name}:
        runners: {runners}  # the recipes' labels that this pool serves
        partition: {partition}
        gres: {gres}
        nodes: {nodes}
        gpus-per-node: {gpus}
        time-limit: {minutes}m
        # account: NAME
        # arch: aarch64  # for GB200 and GB300 nodes
        # container: pyxis  # or apptainer
)";

constexpr auto kPresetLaunchesText =
    R"(  # InferenceX's single-node scripts, unchanged. Most of them need a pool with a `container`.
  - preset: inferencex-script
  # Its launchers, for recipes on several nodes. These need `runner-names` on the pool.
  - preset: inferencex-launcher
)";

constexpr auto kExampleLaunchText = R"(  - name: vllm
    match: {framework: vllm, multinode: false}
    services:
      - name: server
        command: exec vllm serve "$MODEL" --port "$PORT" --tensor-parallel-size "$TP"
        ready: {path: /health, completion: true, stall: 15m, limit: 3h}
    run: >-
      vllm bench serve --model "$MODEL" --port "$PORT" --max-concurrency "$CONC"
      --dataset-name random --random-input-len "$ISL" --random-output-len "$OSL"
      --num-prompts $((10 * CONC)) --save-result --result-filename "$RESULT_FILENAME.json"
)";

/// Writes a pool for each partition, and gives each runner label to the first that fits it.
class PoolWriter {
 public:
  explicit PoolWriter(const Catalog& catalog) {
    for (const auto& recipe : catalog.recipes()) unservedLabels_.insert(recipe.runner);
    for (const auto& [label, names] : catalog.runners().labels) unservedLabels_.insert(label);
  }

  std::string textOf(const slurm::GpuPartition& partition) {
    const std::string sku =
        lowercase(partition.gpuType.empty() ? partition.name : partition.gpuType);
    const bool isFirstOfSku = skus_.insert(sku).second;
    const std::string name =
        replaceUnless(isFirstOfSku ? sku : sku + "-" + partition.name, "", '-');
    const std::string gres =
        partition.gpuType.empty() ? "gpu:{gpus}" : "gpu:" + partition.gpuType + ":{gpus}";
    const Duration usual = Pool().timeLimit;
    const Duration timeLimit =
        partition.timeLimit ? std::min<Duration>(*partition.timeLimit, usual) : usual;
    return fmt::format(kPoolText, fmt::arg("name", dump(name)),
                       fmt::arg("runners", dump(takeLabelsOf(sku))),
                       fmt::arg("partition", dump(partition.name)), fmt::arg("gres", dump(gres)),
                       fmt::arg("nodes", partition.nodes), fmt::arg("gpus", partition.gpusPerNode),
                       fmt::arg("minutes", timeLimit / 1min));
  }

  [[nodiscard]] std::string noteOnUnserved() const {
    if (unservedLabels_.empty()) return "";
    const std::string labels = join({unservedLabels_.begin(), unservedLabels_.end()}, ", ");
    return "# No partition was recognised for: " + replaceAll(labels, "\n", " ") + "\n";
  }

 private:
  Strings takeLabelsOf(const std::string& sku) {
    const Strings parts = split(replaceAll(sku, "_", "-"), '-');
    Strings labels;
    for (const auto& label : unservedLabels_) {
      if (contains(parts, hardwareFamily(label))) labels.push_back(label);
    }
    for (const auto& label : labels) unservedLabels_.erase(label);
    return labels;
  }

  std::set<std::string> unservedLabels_;
  std::set<std::string> skus_;
};

std::string clustersText(const Catalog& catalog) {
  const auto partitions = slurm::listGpuPartitions();
  if (partitions.empty()) return kLocalClusterText;
  PoolWriter pools(catalog);
  std::string text = kSlurmClusterText;
  for (const auto& partition : partitions) text += pools.textOf(partition);
  return text + pools.noteOnUnserved();
}

std::string configText(const std::string& path) {
  const Repository repository(path);
  // A fault in some recipe is for `check` to report.
  Problems problems;
  const auto catalog =
      Catalog::load(repository.open(repository.resolve(std::nullopt)), {}, problems);
  if (catalog->recipes().empty()) problems.throwIfErrors();

  const bool hasInferenceXScripts = catalog->read("benchmarks/benchmark_lib.sh").has_value();
  return fmt::format(
      kConfigText, fmt::arg("repository", dump(fs::canonical(path).string())),
      fmt::arg("clusters", clustersText(*catalog)),
      fmt::arg("launches", hasInferenceXScripts ? kPresetLaunchesText : kExampleLaunchText));
}

}  // namespace

int init(const CommonOptions& options, const PathArguments& repository) {
  if (!fs::is_directory(repository.path)) throw InputError(repository.path + " is not a folder");
  const std::string file = options.config.value_or("sweepd.yaml");
  if (file == "-") {
    std::cout << configText(repository.path);
    return kSucceeded;
  }
  if (fs::exists(file)) throw InputError(file + " exists already; name another with --output");
  writeAtomically(fs::absolute(file), configText(repository.path), 0644);
  printLine(fmt::format("wrote {0}; try it with `sweepd check --config {0}`", file));
  return kSucceeded;
}

}  // namespace sweepd::cli
