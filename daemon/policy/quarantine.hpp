#pragma once

#include "daemon/policy/settings.hpp"
#include "store/records.hpp"

namespace sweepd {

/// Whether a failure says anything about its node.
bool isStrike(const std::string& cause, const std::string& blame);

enum class NodeVerdict {
  Keep,
  Quarantine,
  /// Bad, but the pool's share of quarantined nodes is used up.
  Spare,
  /// Every node fails, so the fault lies in something they share.
  PausePool
};

/// `strikes` are the pool's recent ones, the newest last; that one's node is judged.
NodeVerdict judgeNode(const std::vector<Strike>& strikes,
                      const std::vector<Quarantine>& quarantined, int64_t poolNodes,
                      const Policy& policy);

/// Doubles with each failed probation, up to a day or the configured time.
int64_t quarantineMs(int64_t level, const Policy& policy);

}  // namespace sweepd
