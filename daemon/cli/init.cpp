// `sweepd init`: a commented configuration from runners.yaml and sinfo.
#include <iostream>

#include "cluster/repository.hpp"
#include "cluster/site/slurm.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "recipes/catalog/catalog.hpp"

namespace sweepd::cli {
namespace {

struct Partition {
  std::string name;
  std::string gpuType;
  int64_t gpusPerNode = 0;
  int64_t nodes = 0;
  int64_t timeLimitMinutes = 480;
};

/// `[DAYS-]HH:MM:SS` or `MM:SS`; 0 for `infinite`.
int64_t minutesIn(const std::string& time) {
  Strings parts = split(replaceAll(time, "-", ":"), ':');
  parts.insert(parts.begin(), 4 - std::min<size_t>(4, parts.size()), "0");
  const auto number = [&](size_t index) { return std::strtoll(parts[index].c_str(), nullptr, 10); };
  return (number(0) * 24 + number(1)) * 60 + number(2);
}

std::vector<Partition> gpuPartitions() {
  std::vector<Partition> partitions;
  for (const auto& line : split(
           runCommand({{"sinfo", "--noheader", "--format=%R|%D|%l|%G"}, slurm::cleanEnvironment()},
                      60'000)
               .output,
           '\n')) {
    const Strings cells = split(line, '|');
    const size_t at = cells.size() == 4 ? cells[3].find("gpu:") : std::string::npos;
    if (at == std::string::npos) continue;
    const Strings gres = split(cells[3].substr(at, cells[3].find_first_of("(,", at) - at), ':');
    Partition found{cells[0], gres.size() > 2 ? gres[1] : "", parseInteger(gres.back()).value_or(0),
                    parseInteger(cells[1]).value_or(0)};
    if (const int64_t most = minutesIn(cells[2]); most > 0) {
      found.timeLimitMinutes = std::min(found.timeLimitMinutes, most);
    }
    const auto known = std::ranges::find_if(partitions, [&](const Partition& other) {
      return other.name == found.name && other.gpuType == found.gpuType;
    });
    if (known != partitions.end()) known->nodes += found.nodes;
    if (known == partitions.end() && found.gpusPerNode > 0) partitions.push_back(found);
  }
  // A partition that is named after its GPUs is the usual one for them.
  std::ranges::stable_partition(
      partitions, [](const Partition& partition) { return partition.name == partition.gpuType; });
  return partitions;
}

std::string poolText(const Partition& partition, std::set<std::string>& labels,
                     std::set<std::string>& names) {
  const std::string sku = lowercase(partition.gpuType.empty() ? partition.name : partition.gpuType);
  std::string name = names.insert(sku).second ? sku : sku + "-" + partition.name;
  for (char& c : name) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '-';
  Strings runners;
  std::ranges::copy_if(labels, std::back_inserter(runners), [&](const auto& label) {
    return contains(split(replaceAll(sku, "_", "-"), '-'), hardwareFamily(label));
  });
  for (const auto& runner : runners) labels.erase(runner);
  return "      " + dump(name) + ":\n        runners: " + dump(runners) +
         "  # the recipes' labels that this pool serves\n        partition: " +
         dump(partition.name) + "\n        gres: " +
         dump("gpu:" + (partition.gpuType.empty() ? "" : partition.gpuType + ":") + "{gpus}") +
         "\n        nodes: " + std::to_string(partition.nodes) +
         "\n        gpus-per-node: " + std::to_string(partition.gpusPerNode) +
         "\n        time-limit: " + std::to_string(partition.timeLimitMinutes) +
         "m\n        # account: NAME\n        # arch: aarch64  # for GB200 and GB300 nodes\n       "
         " # container: pyxis "
         " # or apptainer\n";
}

std::string clustersText(const Catalog& catalog) {
  std::set<std::string> labels;
  for (const auto& recipe : catalog.recipes()) labels.insert(recipe.runner);
  for (const auto& [label, names] : catalog.runners().labels) labels.insert(label);
  std::string pools;
  std::set<std::string> names;
  for (const auto& partition : gpuPartitions()) pools += poolText(partition, labels, names);
  if (pools.empty()) {
    return "  # sinfo shows no partition with GPUs, so jobs run on this host.\n  local:\n    "
           "backend: local\n    "
           "pools:\n      local:\n        runners: [\"*\"]\n        gpus-per-node: 8\n";
  }
  const std::string unserved =
      labels.empty() ? ""
                     : "# No partition was recognised for: " +
                           replaceAll(join({labels.begin(), labels.end()}, ", "), "\n", " ") + "\n";
  return "  main:\n    backend: slurm\n    work-dir: work  # must be visible to the compute "
         "nodes\n    # secrets: "
         "{HF_TOKEN: hf.token}\n    pools:\n" +
         pools + unserved;
}

std::string launchesText(const Catalog& catalog) {
  if (catalog.read("benchmarks/benchmark_lib.sh")) {
    return "  # InferenceX's single-node scripts, unchanged. Most of them need a pool with a "
           "`container`.\n  - preset: "
           "inferencex-script\n"
           "  # Its launchers, for recipes on several nodes. These need `runner-names` on the "
           "pool.\n  - preset: "
           "inferencex-launcher\n";
  }
  return R"(  - name: vllm
    match: {framework: vllm, multinode: false}
    services:
      - name: server
        command: exec vllm serve "$MODEL" --port "$PORT" --tensor-parallel-size "$TP"
        ready: {path: /health, completion: true, stall: 15m, limit: 3h}
    run: >-
      vllm bench serve --model "$MODEL" --port "$PORT" --max-concurrency "$CONC"
      --dataset-name random --random-input-len "$ISL" --random-output-len "$OSL" --num-prompts $((10 * CONC))
      --save-result --result-filename "$RESULT_FILENAME.json"
)";
}

}  // namespace

int init(const Arguments& arguments) {
  const std::string file = arguments.config.empty() ? "sweepd.yaml" : arguments.config;
  if (!fs::is_directory(arguments.path)) throw InputError(arguments.path + " is not a folder");
  if (file != "-" && fs::exists(file)) {
    throw InputError(file + " exists already; name another with --output");
  }
  const Repository repository(arguments.path);
  // A fault in some recipe is for `check` to report.
  Problems problems;
  const auto catalog = Catalog::load(repository.open(repository.resolve("")), {}, problems);
  if (catalog->recipes().empty()) problems.throwIfErrors();
  const std::string text =
      "# Try it with `sweepd check`, then start `sweepd serve`. Relative paths start at this "
      "file's folder.\nlisten: "
      "127.0.0.1:8470\n"
      "state-dir: state  # on a local disk: SQLite cannot work over NFS\nrepository: " +
      dump(fs::canonical(arguments.path).string()) + "\nbase-branch: main\n\nclusters:\n" +
      clustersText(*catalog) + "\n# The first launch that matches a point runs it.\nlaunches:\n" +
      launchesText(*catalog);
  if (file == "-") {
    std::cout << text;
    return 0;
  }
  writeAtomically(fs::absolute(file), text, 0644);
  printLine("wrote " + file + "; try it with `sweepd check --config " + file + "`");
  return 0;
}

}  // namespace sweepd::cli
