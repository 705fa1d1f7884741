#include "daemon/policy/placement.hpp"

#include <algorithm>
#include <ranges>

#include "daemon/policy/quarantine.hpp"

namespace sweepd {
namespace {

/// The latest first.
Strings nodesToAvoidFor(const Point& point) {
  Strings nodes;
  if (point.status.mayRunAnywhere) return nodes;
  for (const auto& failure : point.status.history) {
    const bool mayBeTheNode = failure.blame == Blame::Node ||
                              isStrike(failure.cause, failure.blame) ||
                              failure.cause == Cause::ModelMissing;
    if (mayBeTheNode && failure.node) nodes.insert(nodes.begin(), *failure.node);
  }
  return nodes;
}

}  // namespace

Strings nodesToExclude(const Point& point, const PoolNodes& nodes) {
  Strings excluded;
  for (const auto& quarantine : nodes.quarantines) excluded.push_back(quarantine.node);
  Strings avoided = nodesToAvoidFor(point);
  if (!point.status.mayRunAnywhere) {
    append(avoided, nodes.suspects);
    append(avoided, point.status.measuredOn);
  }
  for (const auto& node : avoided) {
    if (std::ssize(excluded) >= nodes.spare) break;
    if (!contains(excluded, node)) excluded.push_back(node);
  }
  return excluded;
}

}  // namespace sweepd
