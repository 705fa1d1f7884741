#include "daemon/policy/pool_condition.hpp"

#include <map>

namespace sweepd {
namespace {

constexpr size_t kMostNodesNamed = 3;

bool isInPartitionOf(const Pool& pool, const ListedNode& node) {
  const std::string& wanted = pool.scheduler.partition;
  return wanted.empty() ? node.partitionIsDefault : contains(split(wanted, ','), node.partition);
}

bool hasGpusOf(const Pool& pool, const ListedNode& node) {
  const std::string& gres = pool.scheduler.gres;
  return mentions(node.gres, gres.substr(0, gres.find("{gpus}")));
}

std::string describeUnusable(const Pool& pool, const PoolCondition& condition) {
  Strings named;
  for (const auto& node : condition.nodes) {
    if (node.state != NodeState::Usable)
      named.push_back(fmt::format("{} is {} ({})", node.node, node.state, node.reason));
  }
  if (named.size() > kMostNodesNamed) {
    const size_t rest = named.size() - kMostNodesNamed;
    named.resize(kMostNodesNamed);
    named.push_back(fmt::format("and {} more", rest));
  }
  return fmt::format("Slurm can use {} of the {} nodes of the pool {}: {}",
                     condition.count(NodeState::Usable), condition.nodes.size(), pool.name,
                     join(named, ", "));
}

}  // namespace

std::optional<PoolCondition> conditionOf(const Pool& pool, const ClusterReport& report, Time now) {
  std::map<std::string, NodeCondition> nodes;
  for (const auto& listed : report.nodes) {
    NodeCondition node = listed.condition;
    const bool isExcluded = contains(pool.scheduler.excludedNodes, node.node);
    if (isExcluded || !isInPartitionOf(pool, listed) || !hasGpusOf(pool, listed)) continue;
    if (!listed.partitionIsUp && node.state == NodeState::Usable) {
      node.state = NodeState::Drained;
      node.reason = "the partition " + listed.partition + " is not up";
    }
    // One of the pool's partitions is enough to reach it.
    if (!nodes.contains(node.node) || node.state == NodeState::Usable) nodes[node.node] = node;
  }
  if (nodes.empty()) return std::nullopt;

  PoolCondition condition;
  for (const auto& [name, node] : nodes) condition.nodes.push_back(node);
  for (Maintenance maintenance : report.maintenance) {
    std::erase_if(maintenance.nodes,
                  [&](const std::string& node) { return !nodes.contains(node); });
    if (!maintenance.nodes.empty() && maintenance.endsAt > now)
      condition.maintenance.push_back(std::move(maintenance));
  }
  std::ranges::sort(condition.maintenance, {}, &Maintenance::startsAt);
  return condition;
}

Strings describeObstacles(const Pool& pool, const PoolCondition& condition, Time now) {
  Strings obstacles;
  if (condition.count(NodeState::Usable) < std::ssize(condition.nodes))
    obstacles.push_back(describeUnusable(pool, condition));
  for (const auto& maintenance : condition.maintenance) {
    // Slurm starts no job whose time limit reaches into it.
    if (maintenance.startsAt > now + pool.timeLimit) continue;
    obstacles.push_back(fmt::format("the maintenance {} takes {} of the pool's nodes from {} to {}",
                                    maintenance.name, maintenance.nodes.size(),
                                    describeTime(maintenance.startsAt),
                                    describeTime(maintenance.endsAt)));
  }
  return obstacles;
}

}  // namespace sweepd
