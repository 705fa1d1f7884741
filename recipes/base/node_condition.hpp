#pragma once

#include "recipes/base/names.hpp"
#include "recipes/base/text.hpp"
#include "recipes/base/time.hpp"

/// The state of nodes in their scheduler, on its way from a login node to the API.
namespace sweepd {

enum class NodeState { Usable, Drained, Down };

constexpr auto namesOf(NodeState /*tag*/) {
  using enum NodeState;
  return std::to_array<Named<NodeState>>(
      {{Usable, "usable"}, {Drained, "drained"}, {Down, "down"}});
}

struct NodeCondition {
  std::string node;
  NodeState state = NodeState::Usable;
  std::string reason;  ///< in the scheduler's words

  static void fields(auto& self, auto&& field) {
    field("node", self.node);
    field("state", self.state);
    field("reason", self.reason);
  }
};

/// A reservation that keeps jobs off its nodes.
struct Maintenance {
  std::string name;
  Time startsAt;
  Time endsAt;
  Strings nodes;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("startsAt", self.startsAt);
    field("endsAt", self.endsAt);
    field("nodes", self.nodes);
  }
};

/// What the scheduler says of one pool's nodes.
struct PoolCondition {
  std::vector<NodeCondition> nodes;
  std::vector<Maintenance> maintenance;  ///< the earliest first

  [[nodiscard]] int64_t count(NodeState state) const {
    return std::ranges::count(nodes, state, &NodeCondition::state);
  }
};

}  // namespace sweepd
