#include "cluster/jobs/slurm_partitions.hpp"

#include "cluster/process/environment.hpp"
#include "recipes/base/format.hpp"

namespace sweepd::slurm {
namespace {

/// Reads `[DAYS-]HH:MM:SS` or `MM:SS`. `infinite` gives nothing.
std::optional<std::chrono::minutes> parseTimeLimit(const std::string& text) {
  constexpr size_t kParts = 4;
  Strings parts = split(replaceAll(text, "-", ":"), ':');
  parts.insert(parts.begin(), kParts - std::min(kParts, parts.size()), "0");
  const auto limit = Days(leadingInteger(parts[0])) + std::chrono::hours(leadingInteger(parts[1])) +
                     std::chrono::minutes(leadingInteger(parts[2]));
  return limit > 0min ? std::optional(limit) : std::nullopt;
}

/// Reads `NAME|NODES|LIMIT|gpu[:TYPE]:COUNT(S:0-1),OTHER|CPUS|MEMORY`.
std::optional<GpuPartition> parseGpuPartition(const std::string& line) {
  const Strings cells = split(line, '|');
  if (cells.size() < 4) return std::nullopt;
  const std::string& resources = cells[3];
  const size_t start = resources.find("gpu:");
  if (start == std::string::npos) return std::nullopt;
  const size_t end = resources.find_first_of("(,", start);
  const Strings gres = split(resources.substr(start, end - start), ':');
  return GpuPartition{
      .name = cells[0],
      .gpuType = gres.size() > 2 ? gres[1] : "",
      .gpusPerNode = parseInteger(gres.back()).value_or(0),
      .nodes = parseInteger(cells[1]).value_or(0),
      .timeLimit = parseTimeLimit(cells[2]),
      .cpusPerNode = cells.size() > 4 ? leadingInteger(cells[4]) : 0,
      .memoryMibPerNode = cells.size() > 5 ? leadingInteger(cells[5]) : 0,
  };
}

}  // namespace

std::vector<GpuPartition> listGpuPartitions() {
  const Finished sinfo =
      runCommand({{"sinfo", "--noheader", "--format=%R|%D|%l|%G|%c|%m"}, cleanEnvironment()}, 60s);
  if (!sinfo.ok() && isOnPath("sinfo")) {
    throw std::runtime_error("sinfo fails: " + sinfo.complaint());
  }
  std::vector<GpuPartition> partitions;
  for (const auto& line : split(sinfo.output, '\n')) {
    const auto found = parseGpuPartition(line);
    if (!found) continue;
    const auto known = std::ranges::find_if(partitions, [&](const GpuPartition& other) {
      return other.name == found->name && other.gpuType == found->gpuType;
    });
    if (known != partitions.end()) {
      known->nodes += found->nodes;
      known->cpusPerNode = std::min(known->cpusPerNode, found->cpusPerNode);
      known->memoryMibPerNode = std::min(known->memoryMibPerNode, found->memoryMibPerNode);
    } else if (found->gpusPerNode > 0) {
      partitions.push_back(*found);
    }
  }
  std::ranges::stable_partition(partitions, [](const GpuPartition& partition) {
    return partition.name == partition.gpuType;
  });
  return partitions;
}

std::optional<PoolProblem> checkPartition(const LoginShell& run, const std::string& wanted,
                                          int64_t nodes) {
  const Finished sinfo = run({"sinfo", "--noheader", "--all", "--format=%P|%D"});
  if (mentions(sinfo.errors, "permission denied")) {
    return PoolProblem{
        .fatal = false,
        .message =
            "Slurm hides its nodes from this user, so `nodes` is unchecked: " + sinfo.complaint()};
  }
  if (!sinfo.ok()) return PoolProblem{.message = "sinfo fails: " + sinfo.complaint()};

  Strings names;
  int64_t nodesFound = 0;
  for (const auto& line : words(sinfo.output)) {
    const size_t bar = line.find('|');
    const bool isDefault = line.substr(0, bar).ends_with('*');
    names.push_back(replaceAll(line.substr(0, bar), "*", ""));
    const bool isWanted = wanted.empty() ? isDefault : contains(split(wanted, ','), names.back());
    if (isWanted) nodesFound += parseInteger(line.substr(bar + 1)).value_or(0);
  }
  if (nodesFound == 0 && wanted.empty()) {
    return PoolProblem{.message = "there is no default partition; set `partition`"};
  }
  if (nodesFound == 0) {
    return PoolProblem{.message =
                           "there is no partition `" + wanted + "`" + suggestion(wanted, names)};
  }
  if (nodesFound >= nodes) return std::nullopt;
  return PoolProblem{.fatal = false,
                     .message = fmt::format("`nodes` is {}, and the partition has {}; lower it",
                                            nodes, nodesFound)};
}

}  // namespace sweepd::slurm
