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

int64_t usableNodes(int64_t poolNodes, const std::vector<Quarantine>& quarantines, Time now) {
  const auto isOutOfService = [&](const Quarantine& quarantine) {
    return !quarantine.isOnProbation(now);
  };
  return poolNodes - std::ranges::count_if(quarantines, isOutOfService);
}

NodeChoice chooseNodes(const Point& point, const PoolNodes& nodes, Time now) {
  const Strings failedOn = nodesToAvoidFor(point);
  NodeChoice choice;
  Strings avoided;
  for (const auto& quarantine : nodes.quarantines) {
    const std::string& node = quarantine.node;
    const bool mayTryIt =
        !choice.probationNode && !contains(nodes.onTrial, node) && !contains(failedOn, node);
    if (!quarantine.isOnProbation(now)) {
      choice.excluded.push_back(node);
    } else if (mayTryIt) {
      choice.probationNode = node;
    } else {
      avoided.push_back(node);
    }
  }

  append(avoided, failedOn);
  for (const auto& node : avoided) {
    if (std::ssize(choice.excluded) >= nodes.spare) break;
    if (!contains(choice.excluded, node)) choice.excluded.push_back(node);
  }
  return choice;
}

}  // namespace sweepd
