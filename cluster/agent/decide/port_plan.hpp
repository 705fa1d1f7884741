#pragma once

#include "cluster/agent/node/leases.hpp"
#include "recipes/base/program.hpp"

namespace sweepd::agent {

/// Numbers for the port blocks of a compiled recipe.
struct PortPlan {
  std::map<std::string, int> numbers;  ///< by the block's name
  std::map<int64_t, std::set<int>> portsByNode;
};

/// Gives no port twice on a node, and none that is to be avoided. The search starts `shift` ports
/// into the range, so that two jobs on one node seldom ask for the same. Nothing when the blocks do
/// not fit.
std::optional<PortPlan> planPorts(const std::vector<PortBlock>& blocks, PortRange range,
                                  const std::set<int>& avoided, size_t shift);

}  // namespace sweepd::agent
