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
  /// For a compiled recipe: what its programs find mounted, and the nodes' own folder.
  Folders folders;
  std::string scratch;
};

/// An order, and the node whose worker gets it.
struct PlacedOrder {
  WorkOrder order;
  size_t node = 0;
  std::optional<Program> program;
  Strings stepArguments;  ///< for srun
};

/// On a pool without containers, the two differ only in the arguments for srun.
enum class Place { Host, Container };

/// Writes the orders for an attempt's workers.
class Orders {
 public:
  Orders(const Spec& spec, const Allocation& allocation,
         const std::vector<const WorkerState*>& services)
      : spec_(spec), allocation_(allocation), services_(services) {}

  [[nodiscard]] PlacedOrder forNodeCheck(size_t node) const;
  [[nodiscard]] PlacedOrder forSurvey(size_t node, Place place) const;
  [[nodiscard]] PlacedOrder forMeter(size_t node, const std::vector<int64_t>& gpus) const;
  [[nodiscard]] PlacedOrder forKeeper(size_t node) const;
  /// For a failure that came before any command.
  [[nodiscard]] PlacedOrder forShell(size_t node) const {
    return placeCommand(node, Place::Container);
  }
  [[nodiscard]] PlacedOrder forService(const ServiceStart& start) const;
  [[nodiscard]] PlacedOrder forCommand(const StepSpec& step, const Measurement::Plan& plan) const;

 private:
  [[nodiscard]] PlacedOrder placeCommand(size_t node, Place place) const;
  [[nodiscard]] WorkOrder commonPart(size_t node, Place place) const;
  [[nodiscard]] PlacedOrder forProgram(const Program& program) const;
  [[nodiscard]] Environment serviceAddresses() const;

  const Spec& spec_;
  const Allocation& allocation_;
  const std::vector<const WorkerState*>& services_;
};

Measurement::Plan planCommand(const Spec& spec, const StepSpec& step, StepPart part,
                              int64_t confirmation);

}  // namespace sweepd::agent
