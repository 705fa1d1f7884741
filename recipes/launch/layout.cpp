#include "recipes/launch/layout.hpp"

#include <numeric>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMaxWorkerProcesses = 4096;

/// Hands out GPUs node by node.
class Packer {
 public:
  explicit Packer(int64_t gpusPerNode) : gpusPerNode_(gpusPerNode) {}

  void startFreshNode() {
    if (usedGpus_ > 0) ++node_;
    usedGpus_ = 0;
  }

  [[nodiscard]] int64_t nodes() const { return usedGpus_ > 0 ? node_ + 1 : node_; }

  /// With `nodesPerWorker`, each worker gets at least that many nodes, and shares none.
  std::vector<Placement> place(const WorkerShape& shape,
                               std::optional<int64_t> nodesPerWorker = {}) {
    const int64_t gpus = shape.gpusPerWorker();
    const int64_t fewestNodes = (gpus + gpusPerNode_ - 1) / gpusPerNode_;
    const int64_t ranks = std::max(fewestNodes, nodesPerWorker.value_or(1));
    if (gpus % ranks != 0) {
      throw InputError(
          fmt::format("a worker of {} GPUs does not divide over {} nodes", gpus, ranks));
    }
    if (shape.workers * ranks > kMaxWorkerProcesses) {
      throw InputError(fmt::format("more than {} worker processes", kMaxWorkerProcesses));
    }
    const bool sharesNodes = ranks == 1 && !nodesPerWorker;
    std::vector<Placement> placements;
    for (int64_t worker = 0; worker < shape.workers; ++worker) {
      for (int64_t rank = 0; rank < ranks; ++rank) {
        if (!sharesNodes || usedGpus_ + gpus > gpusPerNode_) startFreshNode();
        placements.push_back({.worker = worker,
                              .rank = rank,
                              .ranks = ranks,
                              .node = node_,
                              .gpus = take(gpus / ranks)});
      }
    }
    return placements;
  }

 private:
  std::vector<int64_t> take(int64_t count) {
    std::vector<int64_t> gpus(count);
    std::iota(gpus.begin(), gpus.end(), usedGpus_);
    usedGpus_ += count;
    return gpus;
  }

  int64_t gpusPerNode_;
  int64_t node_ = 0;
  int64_t usedGpus_ = 0;
};

struct PlacedWorkers {
  int64_t nodes = 1;
  std::map<WorkerRole, std::vector<Placement>> byRole;
};

PlacedWorkers placeOnOneNode(const Row& row, int64_t gpusPerNode) {
  if (row.gpus() > gpusPerNode) {
    throw InputError(
        fmt::format("it needs {} GPUs on one node, and a node has {}", row.gpus(), gpusPerNode));
  }
  PlacedWorkers placed;
  placed.byRole[WorkerRole::Aggregated] = Packer(gpusPerNode).place({.tp = row.gpus()});
  return placed;
}

PlacedWorkers placeAggregated(const Row& row, int64_t gpusPerNode,
                              std::optional<int64_t> statedNodes) {
  const WorkerShape shape = row.shape(WorkerRole::Aggregated);
  const int64_t workers = std::max<int64_t>(1, shape.workers);
  std::optional<int64_t> nodesPerWorker;
  if (statedNodes && *statedNodes % workers == 0) nodesPerWorker = *statedNodes / workers;
  Packer packer(gpusPerNode);
  PlacedWorkers placed;
  placed.byRole[WorkerRole::Aggregated] = packer.place(shape, nodesPerWorker);
  placed.nodes = std::max<int64_t>(1, packer.nodes());
  return placed;
}

enum class RolesShareNodes { No, Yes };

PlacedWorkers placeDisaggregated(const Row& row, int64_t gpusPerNode, RolesShareNodes sharing) {
  Packer packer(gpusPerNode);
  PlacedWorkers placed;
  placed.byRole[WorkerRole::Prefill] = packer.place(row.shape(WorkerRole::Prefill));
  if (sharing == RolesShareNodes::No) packer.startFreshNode();
  placed.byRole[WorkerRole::Decode] = packer.place(row.shape(WorkerRole::Decode));
  placed.nodes = packer.nodes();
  return placed;
}

/// Roles get nodes of their own, unless the recipe states a count that only sharing can meet.
PlacedWorkers placeWorkers(const Row& row, int64_t gpusPerNode,
                           std::optional<int64_t> statedNodes) {
  if (!row.isMultinode()) return placeOnOneNode(row, gpusPerNode);
  if (row.shape(WorkerRole::Decode).gpus() == 0) {
    return placeAggregated(row, gpusPerNode, statedNodes);
  }
  PlacedWorkers apart = placeDisaggregated(row, gpusPerNode, RolesShareNodes::No);
  if (!statedNodes || apart.nodes <= *statedNodes) return apart;
  return placeDisaggregated(row, gpusPerNode, RolesShareNodes::Yes);
}

void requireServiceForEachRole(const Launch& launch, const PlacedWorkers& workers) {
  for (const auto& [role, placements] : workers.byRole) {
    if (std::ranges::count(launch.services, std::optional(role), &Service::role) > 0) continue;
    throw InputError(
        fmt::format("the launch `{}` has no service with `role: {}`", launch.name, role));
  }
}

}  // namespace

Layout layOut(const Row& row, const Launch& launch, int64_t gpusPerNode,
              std::optional<int64_t> statedNodes) {
  PlacedWorkers workers =
      placeWorkers(row, gpusPerNode, launch.hasRoles() ? statedNodes : std::nullopt);
  Layout layout{.nodes = workers.nodes,
                .gpusPerNode = row.isMultinode() ? gpusPerNode : row.gpus()};
  if (launch.hasRoles()) {
    requireServiceForEachRole(launch, workers);
  } else if (row.isMultinode() && statedNodes) {
    // The launch's own script places the workers.
    layout.nodes = *statedNodes;
  }

  std::map<std::optional<std::string>, int64_t> namedNodes{{std::nullopt, 0}};
  for (const auto& service : launch.services) {
    if (!service.role) {
      if (!namedNodes.contains(service.node)) namedNodes.emplace(service.node, layout.nodes++);
      layout.placements.push_back({.service = service.name, .node = namedNodes.at(service.node)});
      continue;
    }
    for (Placement placement : workers.byRole[*service.role]) {
      placement.service = service.name;
      layout.placements.push_back(std::move(placement));
    }
  }
  return layout;
}

}  // namespace sweepd
