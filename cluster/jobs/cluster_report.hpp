#pragma once

#include "recipes/base/node_condition.hpp"
#include "recipes/base/wire.hpp"

/// What a scheduler knows of its nodes.
namespace sweepd {

/// A node that is in several partitions has one for each.
struct ListedNode {
  NodeCondition condition;
  std::string partition;
  bool partitionIsDefault = false;
  bool partitionIsUp = true;
  std::string gres;

  static void fields(auto& self, auto&& field) {
    field("condition", self.condition);
    field("partition", self.partition);
    field("partitionIsDefault", self.partitionIsDefault);
    field("partitionIsUp", self.partitionIsUp);
    field("gres", self.gres);
  }
};

struct ClusterReport {
  std::vector<ListedNode> nodes;
  std::vector<Maintenance> maintenance;

  static void fields(auto& self, auto&& field) {
    field("nodes", self.nodes);
    field("maintenance", self.maintenance);
  }
};

}  // namespace sweepd
