#pragma once

#include "cluster/agent/decide/measurement.hpp"
#include "cluster/jobs/backend.hpp"

namespace sweepd::agent {

struct Node {
  std::string name;
  std::string address;
  Strings devices;  ///< where no scheduler assigns them
  std::optional<std::string> modelPath;
};

/// Where an attempt runs.
struct Allocation {
  std::vector<Node> nodes;  ///< the agent's own first
  std::string workspace;    ///< the project's root, as the host sees it
  Environment secrets;
};

/// An order, and the node whose worker gets it.
struct PlacedOrder {
  WorkOrder order;
  size_t node = 0;
};

/// Writes the orders for an attempt's workers.
class Orders {
 public:
  Orders(const Spec& spec, const Allocation& allocation,
         const std::vector<const WorkerState*>& services)
      : spec_(spec), allocation_(allocation), services_(services) {}

  [[nodiscard]] PlacedOrder forNodeCheck(size_t node) const;
  [[nodiscard]] PlacedOrder forService(const ServiceStart& start) const;
  [[nodiscard]] PlacedOrder forCommand(const StepSpec& step, const Measurement::Plan& plan) const;

 private:
  enum class Place { Host, Container };

  [[nodiscard]] WorkOrder commonPart(size_t node, Place place) const;
  [[nodiscard]] Environment serviceAddresses() const;

  const Spec& spec_;
  const Allocation& allocation_;
  const std::vector<const WorkerState*>& services_;
};

Measurement::Plan planCommand(const Spec& spec, const StepSpec& step, StepPart part,
                              int64_t confirmation);

/// Apptainer must be told which vendor's driver to bring into the container.
enum class GpuVendor { Nvidia, Amd };

/// The command that starts the worker for an order: through the back end where it runs on another
/// node or needs pyxis, and inside the container where the order says so.
Strings workerCommand(const Spec& spec, const Allocation& allocation, const PlacedOrder& placed,
                      const std::string& agent, std::optional<GpuVendor> vendor);

}  // namespace sweepd::agent
