#include "daemon/policy/pool_changes.hpp"

#include "recipes/base/wire.hpp"

namespace sweepd {
namespace {

struct PoolDescription {
  std::string cluster;
  Strings runners;
  int64_t nodes = 0;
  int64_t gpusPerNode = 0;
  bool hasRunnerNames = false;
  std::optional<int64_t> maxGpus;

  static void fields(auto& self, auto&& field) {
    field("cluster", self.cluster);
    field("runners", self.runners);
    field("nodes", self.nodes);
    field("gpusPerNode", self.gpusPerNode);
    field("hasRunnerNames", self.hasRunnerNames);
    field("maxGpus", self.maxGpus);
  }
};

using PoolDescriptions = std::map<std::string, PoolDescription>;

}  // namespace

std::string describePools(const Config& config) {
  PoolDescriptions pools;
  for (const auto& pool : config.pools) {
    pools[pool.name] = {
        pool.cluster, pool.runners, pool.nodes, pool.gpusPerNode, !pool.runnerNames.empty(),
        pool.maxGpus};
  }
  return dump(pools);
}

std::optional<std::map<std::string, std::string>> clustersInDescription(
    const std::string& description) {
  const auto pools = wire::parse<PoolDescriptions>(description);
  if (!pools) return std::nullopt;
  std::map<std::string, std::string> clusters;
  for (const auto& [name, pool] : *pools) clusters[name] = pool.cluster;
  return clusters;
}

std::vector<PoolRename> findPoolRenames(const std::map<std::string, std::string>& earlierClusters,
                                        const Config& config) {
  std::vector<PoolRename> renames;
  for (const auto& pool : config.pools) {
    const std::string otherName = pool.name == pool.key ? pool.cluster + "." + pool.key : pool.key;
    const auto earlier = earlierClusters.find(otherName);
    const bool hadOtherName = earlier != earlierClusters.end() && earlier->second == pool.cluster;
    if (hadOtherName && config.pool(otherName) == nullptr) {
      renames.push_back({otherName, pool.name});
    }
  }
  return renames;
}

}  // namespace sweepd
