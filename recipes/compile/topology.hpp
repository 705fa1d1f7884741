#pragma once

#include "recipes/compile/recipe.hpp"

namespace sweepd::srt {

/// One engine instance. Nodes are indices into the allocation.
struct Worker {
  const Role* role = nullptr;
  int64_t index = 0;  ///< among those of its role
  std::vector<int64_t> nodes;
  std::vector<int64_t> gpus;  ///< the same on each of its nodes

  [[nodiscard]] std::string id() const { return role->name() + std::to_string(index); }
  [[nodiscard]] int64_t leader() const { return nodes.front(); }
  [[nodiscard]] bool spansNodes() const { return nodes.size() > 1; }
  [[nodiscard]] int64_t allGpus() const { return std::ssize(nodes) * std::ssize(gpus); }
  [[nodiscard]] bool is(WorkerRole kind) const { return role->kind == kind; }
};

/// Where everything runs. It points into its Recipe, which must outlive it.
struct Topology {
  int64_t nodes = 1;
  int64_t nodeSize = 0;     ///< the GPUs of a node, as the recipe counts them
  int64_t gpusPerNode = 0;  ///< to ask for: a job on one node leaves the rest to others
  std::vector<int64_t> workerNodes;
  std::vector<Worker> workers;
  int64_t head = 0;
  int64_t infra = 0;
  int64_t client = 0;
  std::optional<int64_t> nginx;
  std::vector<int64_t> frontends;

  /// The node whose public port the client dials.
  [[nodiscard]] int64_t entrance() const {
    return nginx.value_or(frontends.empty() ? workers.front().leader() : frontends.front());
  }
  [[nodiscard]] std::vector<int64_t> nodesAt(Place place) const;
};

/// Throws InputError when the workers do not fit the recipe's nodes, or nodes of that size.
Topology placeRecipe(const Recipe& recipe, int64_t gpusOfPoolNode);

}  // namespace sweepd::srt
