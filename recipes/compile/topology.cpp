#include "recipes/compile/topology.hpp"

#include <numeric>
#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"

namespace sweepd::srt {
namespace {

constexpr int64_t kMostGpus = 65'536;

std::vector<int64_t> countFrom(int64_t first, int64_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

int64_t gpusOfWorker(const Recipe& recipe, const Role& role, int64_t nodeSize) {
  if (role.gpus) return *role.gpus;
  if (role.nodes == 0) return gpusOfWorker(recipe, recipe.roles.front(), nodeSize);
  const int64_t gpus = role.nodes * nodeSize / role.workers;
  if (gpus == 0) throw InputError("`" + role.name() + "` has more workers than GPUs");
  return gpus;
}

struct WorkerNodes {
  int64_t count = 0;
  bool rolesShareNodes = false;
};

WorkerNodes countWorkerNodes(const Recipe& recipe, int64_t nodeSize) {
  int64_t stated = 0;
  int64_t gpus = 0;
  for (const auto& role : recipe.roles) {
    stated += role.nodes;
    gpus += role.workers * gpusOfWorker(recipe, role, nodeSize);
  }
  if (gpus > kMostGpus) throw InputError(fmt::format("it has more than {} GPUs", kMostGpus));
  const Json& options = recipe.roles.front().engineOptions;
  const bool colocates =
      recipe.isDisaggregated() && isTrue(options, "allow_prefill_decode_colocation") &&
      (gpus <= nodeSize || isTrue(options, "allow_prefill_decode_colocation_across_nodes"));
  if (colocates) return {.count = (gpus + nodeSize - 1) / nodeSize, .rolesShareNodes = true};
  return {.count = stated};
}

/// One cursor runs over all worker nodes: a role's `nodes` is no boundary.
void placeWorkers(const Recipe& recipe, WorkerNodes available, Topology& topology) {
  const int64_t size = topology.nodeSize;
  int64_t node = 0;
  int64_t used = 0;
  const auto startFreshNode = [&] {
    if (used > 0) ++node;
    used = 0;
  };
  for (const auto& role : recipe.roles) {
    const int64_t gpus = gpusOfWorker(recipe, role, size);
    const int64_t span = (gpus + size - 1) / size;
    if (!available.rolesShareNodes && node + 1 < available.count) startFreshNode();
    for (int64_t index = 0; index < role.workers; ++index) {
      if (used + gpus > size) startFreshNode();
      if (node + span > available.count) {
        throw InputError(
            fmt::format("its workers do not fit its {} nodes of {} GPUs", available.count, size));
      }
      const int64_t gpusOnEach = std::min(gpus, size);
      topology.workers.push_back({&role, index, countFrom(topology.workerNodes.at(node), span),
                                  countFrom(used, gpusOnEach)});
      node += span - 1;
      used += gpusOnEach;
      if (used == size || recipe.spreadsWorkers) startFreshNode();
    }
  }
}

/// Spare nodes come before the workers' nodes, except that the client's comes last.
void placeSpareNodes(const Recipe& recipe, int64_t workerNodes, Topology& topology) {
  const bool forInfra = std::ranges::count(recipe.services, Place::Dedicated, &Service::place) > 0;
  const bool forFrontend = recipe.frontend.place == Place::Dedicated;
  const bool forClient = recipe.client.place == Place::Dedicated;
  const bool shareOne = recipe.client.sharesSpareNode;
  int64_t before = (forInfra ? 1 : 0) + (forFrontend ? 1 : 0);
  if (shareOne) before = forClient ? 0 : std::min<int64_t>(before, 1);

  topology.nodes = before + workerNodes + (forClient ? 1 : 0);
  topology.workerNodes = countFrom(before, workerNodes);
  const int64_t last = topology.nodes - 1;
  const bool allAreLast = shareOne && forClient;
  topology.head = before;
  if (forFrontend) topology.head = allAreLast ? last : before - 1;
  topology.infra = topology.head;
  if (forInfra) topology.infra = allAreLast ? last : 0;
  topology.client = forClient ? last : topology.head;
}

void placeFrontends(const Recipe& recipe, Topology& topology) {
  const Frontend& frontend = recipe.frontend;
  if (recipe.servesDirectly()) return;
  const bool hasOneRouter =
      recipe.hasFrontend(FrontendType::TileRtRouter) ||
      (recipe.hasFrontend(FrontendType::Smg) && recipe.roles[0].engine == Engine::TokenSpeed);
  if (!frontend.usesNginx || hasOneRouter || topology.workerNodes.size() == 1) {
    topology.frontends = frontend.place == Place::FirstDecode ? topology.nodesAt(Place::FirstDecode)
                                                              : std::vector{topology.head};
    return;
  }
  topology.nginx = topology.head;
  for (const int64_t node : topology.workerNodes) {
    if (node != topology.head && std::ssize(topology.frontends) < frontend.mostInstances) {
      topology.frontends.push_back(node);
    }
  }
}

}  // namespace

std::vector<int64_t> Topology::nodesAt(Place place) const {
  const auto nodesOf = [&](WorkerRole kind) {
    std::set<int64_t> found;
    for (const auto& worker : workers) {
      if (worker.is(kind)) found.insert(worker.nodes.begin(), worker.nodes.end());
    }
    return std::vector(found.begin(), found.end());
  };
  const auto firstDecode = std::ranges::find_if(
      workers, [](const Worker& worker) { return !worker.is(WorkerRole::Prefill); });
  switch (place) {
    case Place::Head:
      return {head};
    case Place::Infra:
    case Place::Dedicated:
      return {infra};
    case Place::FirstDecode:
      return {firstDecode->leader()};
    case Place::LastDecode:
      return {workers.back().leader()};
    case Place::Prefill:
      return nodesOf(WorkerRole::Prefill);
    case Place::Decode:
      return nodesOf(WorkerRole::Decode);
    case Place::Aggregated:
      return nodesOf(WorkerRole::Aggregated);
    case Place::Workers:
      return workerNodes;
    case Place::All:
      break;
  }
  return countFrom(0, nodes);
}

Topology placeRecipe(const Recipe& recipe, int64_t gpusOfPoolNode) {
  constexpr int64_t kNodeSizeOfSchema1 = 4;
  Topology topology{.nodeSize = recipe.gpusPerNode.value_or(recipe.isSchema1 ? kNodeSizeOfSchema1
                                                                             : gpusOfPoolNode)};
  const WorkerNodes available = countWorkerNodes(recipe, topology.nodeSize);
  placeSpareNodes(recipe, available.count, topology);
  placeWorkers(recipe, available, topology);
  placeFrontends(recipe, topology);
  if (recipe.client.place == Place::LastDecode) topology.client = topology.workers.back().leader();

  int64_t used = 0;
  for (const auto& worker : topology.workers) used = std::max(used, worker.gpus.back() + 1);
  if (used > gpusOfPoolNode) {
    throw InputError(
        fmt::format("its recipe needs {} GPUs on a node, and a node has {}", used, gpusOfPoolNode));
  }
  topology.gpusPerNode = topology.nodes == 1 ? used : std::min(topology.nodeSize, gpusOfPoolNode);
  return topology;
}

}  // namespace sweepd::srt
