#include "daemon/policy/quarantine.hpp"

#include <set>

namespace sweepd {
namespace {

/// `provenOnly` leaves out failures that a recipe could have caused as well.
bool isCondemned(const std::vector<Strike>& strikes, const std::string& node, bool provenOnly) {
  static const Strings atOnce{"disk-full", "gpu-fault", "image-import"};
  std::set<std::string> recipes;
  std::set<std::string> provenRecipes;
  int proven = 0;
  for (const auto& strike : strikes) {
    if (strike.node != node) continue;
    recipes.insert(strike.key);
    // The node that reports a collective error is often its victim.
    if (strike.blame != "node" || strike.cause == "collective-error") continue;
    if (contains(atOnce, strike.cause)) return true;
    provenRecipes.insert(strike.key);
    ++proven;
  }
  return provenRecipes.size() >= 2 || proven >= 3 || (!provenOnly && recipes.size() >= 3);
}

}  // namespace

bool isStrike(const std::string& cause, const std::string& blame) {
  // Slurm takes a failed node out of service by itself.
  if (cause == "slurm-abort") return false;
  return blame == "node" || cause == "engine-crash" || cause == "collective-error" ||
         cause == "unknown";
}

NodeVerdict judgeNode(const std::vector<Strike>& strikes,
                      const std::vector<Quarantine>& quarantined, int64_t poolNodes,
                      const Policy& policy) {
  const std::string& node = strikes.back().node;
  std::set<std::string> struck;
  std::set<std::string> bad;
  for (const auto& strike : strikes) {
    if (struck.insert(strike.node).second && isCondemned(strikes, strike.node, true)) {
      bad.insert(strike.node);
    }
  }
  // One failure may be chance, even where one node is all there is.
  if (std::ssize(bad) >= poolNodes && strikes.size() > 1) return NodeVerdict::PausePool;
  if (std::ranges::count(quarantined, node, &Quarantine::node) > 0) return NodeVerdict::Quarantine;
  // When every node has such failures, they single out none.
  if (!isCondemned(strikes, node, std::ssize(struck) >= poolNodes)) return NodeVerdict::Keep;
  const auto allowed =
      static_cast<int64_t>(static_cast<double>(poolNodes) * policy.quarantineShare);
  return std::ssize(quarantined) < allowed ? NodeVerdict::Quarantine : NodeVerdict::Spare;
}

int64_t quarantineMs(int64_t level, const Policy& policy) {
  return std::max(
      policy.quarantineMs,
      std::min<int64_t>(policy.quarantineMs << std::min<int64_t>(level, 10), 86'400'000));
}

}  // namespace sweepd
