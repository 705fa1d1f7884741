#include "recipes/launch/layout.hpp"

#include <numeric>

#include "recipes/row/row.hpp"

namespace sweepd {
namespace {

/// Hands out GPUs node by node.
class Packer {
 public:
  explicit Packer(int64_t gpusPerNode) : perNode_(gpusPerNode) {}

  void freshNode() {
    if (used_ > 0) ++node_;
    used_ = 0;
  }
  [[nodiscard]] int64_t nodes() const { return node_ + (used_ > 0 ? 1 : 0); }

  std::vector<Placement> place(const Json& worker, int64_t nodesPerWorker) {
    const int64_t gpus = workerGpus(worker);
    const int64_t ranks = std::max((gpus + perNode_ - 1) / perNode_, nodesPerWorker);
    if (gpus % ranks != 0) {
      throw InputError("a worker of " + std::to_string(gpus) + " GPUs does not divide over " +
                       std::to_string(ranks) + " nodes");
    }
    if (integerOf(worker, "num-worker") * ranks > 4096) {
      throw InputError("more than 4096 worker processes");
    }
    std::vector<Placement> placements;
    for (int64_t index = 0; index < integerOf(worker, "num-worker"); ++index) {
      for (int64_t rank = 0; rank < ranks; ++rank) {
        if (ranks > 1 || nodesPerWorker > 0 || used_ + gpus > perNode_) freshNode();
        Placement& placement = placements.emplace_back(
            Placement{"", index, rank, ranks, node_, std::vector<int64_t>(gpus / ranks)});
        std::iota(placement.gpus.begin(), placement.gpus.end(), used_);
        used_ += gpus / ranks;
      }
    }
    return placements;
  }

 private:
  int64_t perNode_;
  int64_t node_ = 0;
  int64_t used_ = 0;
};

using Workers = std::map<std::string, std::vector<Placement>>;

/// Roles get nodes of their own, unless the recipe states a count that only sharing can meet.
int64_t placeWorkers(const Json& row, int64_t gpusPerNode, int64_t statedNodes, Workers& workers) {
  const bool aggregate = roleGpus(row, "decode") == 0;
  const int64_t count = std::max<int64_t>(1, integerOf(row["prefill"], "num-worker"));
  const int64_t spread = aggregate && statedNodes % count == 0 ? statedNodes / count : 0;
  int64_t nodes = 0;
  for (const bool share : {false, true}) {
    Packer packer(gpusPerNode);
    workers[aggregate ? "worker" : "prefill"] = packer.place(row["prefill"], spread);
    if (!share) packer.freshNode();
    if (!aggregate) workers["decode"] = packer.place(row["decode"], 0);
    nodes = packer.nodes();
    if (statedNodes == 0 || nodes <= statedNodes) break;
  }
  return nodes;
}

}  // namespace

Layout layOut(const Json& row, const Launch& launch, int64_t gpusPerNode, int64_t statedNodes) {
  Layout layout{1, isMultinode(row) ? gpusPerNode : rowGpus(row), {}};
  Workers workers;
  if (isMultinode(row)) {
    layout.nodes = std::max<int64_t>(
        1, placeWorkers(row, gpusPerNode, launch.hasRoles() ? statedNodes : 0, workers));
    if (!launch.hasRoles() && statedNodes > 0) layout.nodes = statedNodes;
  } else if (rowGpus(row) > gpusPerNode) {
    throw InputError("it needs " + std::to_string(rowGpus(row)) +
                     " GPUs on one node, and a node has " + std::to_string(gpusPerNode));
  } else {
    workers["worker"] = Packer(gpusPerNode).place({{"num-worker", 1}, {"tp", rowGpus(row)}}, 0);
  }
  for (const auto& [role, placed] : workers) {
    if (launch.hasRoles() && std::ranges::count(launch.services, role, &Service::role) == 0) {
      throw InputError("the launch `" + launch.name + "` has no service with `role: " + role + "`");
    }
  }
  std::map<std::string, int64_t> ownNodes{{"", 0}};
  for (const auto& service : launch.services) {
    if (service.role.empty()) {
      const auto [node, isNew] = ownNodes.try_emplace(service.node, layout.nodes);
      if (isNew) ++layout.nodes;
      layout.placements.push_back({.service = service.name, .node = node->second});
      continue;
    }
    for (Placement placement : workers[service.role]) {
      placement.service = service.name;
      layout.placements.push_back(std::move(placement));
    }
  }
  return layout;
}

}  // namespace sweepd
