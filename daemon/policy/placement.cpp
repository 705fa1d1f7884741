#include "daemon/policy/placement.hpp"

#include "daemon/policy/quarantine.hpp"
#include "daemon/policy/retry.hpp"

namespace sweepd {

int64_t usableNodes(int64_t poolNodes, const std::vector<Quarantine>& quarantined, int64_t now) {
  return poolNodes - std::ranges::count_if(quarantined, [&](const Quarantine& quarantine) {
           return !isOnProbation(quarantine, now);
         });
}

NodeChoice chooseNodes(const Point& point, int64_t spareNodes,
                       const std::vector<Quarantine>& quarantined, const Strings& onTrial,
                       int64_t now) {
  Strings failedOn;
  const std::vector<Setback> history = point.history;
  for (const auto& setback : history) {
    const bool suspect = setback.blame == "node" || isStrike(setback.cause, setback.blame) ||
                         setback.cause == "model-missing";
    if (suspect && !setback.node.empty() && !isTrue(point.plan, "anywhere")) {
      failedOn.insert(failedOn.begin(), setback.node);
    }
  }
  NodeChoice choice;
  Strings avoided;
  for (const auto& quarantine : quarantined) {
    if (!isOnProbation(quarantine, now)) {
      choice.exclude.push_back(quarantine.node);
    } else if (choice.probation.empty() && !contains(onTrial, quarantine.node) &&
               !contains(failedOn, quarantine.node)) {
      choice.probation = quarantine.node;
    } else {
      avoided.push_back(quarantine.node);
    }
  }
  avoided.insert(avoided.end(), failedOn.begin(), failedOn.end());
  for (const auto& node : avoided) {
    if (std::ssize(choice.exclude) < spareNodes && !contains(choice.exclude, node)) {
      choice.exclude.push_back(node);
    }
  }
  return choice;
}

}  // namespace sweepd
