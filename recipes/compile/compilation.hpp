#pragma once

#include "recipes/compile/compiled.hpp"
#include "recipes/compile/topology.hpp"
#include "recipes/row/row.hpp"

namespace sweepd::srt {

/// Where a router, or the client's metrics, reach a worker. Ports are placeholders.
struct Endpoint {
  const Worker* worker = nullptr;
  int64_t node = 0;
  std::string port;
  std::string sidePort;     ///< the bootstrap, control or handshake port that a router is told
  std::string metricsPort;  ///< empty for a worker without metrics
  int64_t dataParallelRanks = 1;

  [[nodiscard]] std::string address() const { return placeholders::ip(node) + ":" + port; }
};

/// The state that the parts of the compiler share while they compile one recipe.
struct Compilation {
  const Recipe& recipe;
  const Row& row;
  Topology topology;
  std::string model;  ///< /model, or the id on the Hub
  std::string servedName;
  std::vector<Endpoint> endpoints;
  /// How many of each role will register with Dynamo.
  std::map<std::string, int64_t> dynamoInstances;
  CompiledRecipe compiled;

  /// Asks for ports, and gives their placeholder. To ask again only widens the block.
  std::string port(const std::string& name, const std::vector<int64_t>& nodes, int64_t span = 1);
  void addPortOffsets(const std::string& name, int first, int64_t count);
  std::string publicPort() { return port("public", {topology.entrance()}); }
  /// Gives its path in the container.
  std::string addFile(const std::string& name, std::string text);

  /// The ids of the processes so far that are probed.
  [[nodiscard]] Strings probedProcesses() const;
  /// `ETCD_ENDPOINTS` and `NATS_SERVER`, for those of the two that run.
  [[nodiscard]] Environment discoveryVariables() const;
  [[nodiscard]] Environment dynamoVariables() const;
  [[nodiscard]] Environment wheelVariables() const;
  /// What runs before a worker or a Dynamo front end.
  [[nodiscard]] Strings preparations() const;
};

}  // namespace sweepd::srt
