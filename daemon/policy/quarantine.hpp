#pragma once

#include <vector>

#include "daemon/config/policy.hpp"
#include "store/model/fleet.hpp"

namespace sweepd {

/// How long a strike counts.
inline constexpr Duration kStrikeMemory = 6h;

/// Whether a failure counts against its node.
bool isStrike(Cause cause, Blame blame);

enum class NodeVerdict {
  Keep,
  Quarantine,
  /// It is bad, but the pool's share of quarantined nodes is used up.
  KeepThoughBad,
  /// Every node fails, so the fault lies in something that they share.
  PausePool,
};

/// `strikes` are the pool's recent ones.
NodeVerdict judgeNode(const std::string& node, const std::vector<Strike>& strikes,
                      const std::vector<Quarantine>& quarantines, int64_t poolNodes,
                      const Policy& policy);

/// Different recipes have failed on it, so a further one deserves a try elsewhere.
bool failsSeveralRecipes(const std::vector<Strike>& strikes, const std::string& node);

/// The nodes of the pool on which several points have met what looks like the node's fault.
Strings suspectsOf(const std::vector<Strike>& openSuspicions, const std::string& pool);

/// Unrelated recipes fail of the same cause.
bool isOutage(const std::vector<Strike>& strikes, Cause cause);

/// Doubles with each failed probation, up to a day or the configured time.
Duration quarantineLength(int64_t timesImposed, const Policy& policy);

}  // namespace sweepd
