#include "daemon/policy/quarantine.hpp"

#include <algorithm>
#include <set>

namespace sweepd {
namespace {

constexpr Duration kLongestQuarantine = 24h;
constexpr int64_t kMaxDoublings = 10;
/// So many different recipes are unlikely to be broken at once.
constexpr size_t kManyRecipes = 3;

/// No recipe could have caused it.
bool provesNodeBad(const Strike& strike) {
  return strike.blame == Blame::Node &&
         traitsOf(strike.cause).nodeEvidence != NodeEvidence::Indirect;
}

bool isProvenBad(const std::vector<Strike>& strikes, const std::string& node) {
  std::set<std::string> recipes;
  int64_t proofs = 0;
  for (const auto& strike : strikes) {
    if (strike.node != node || !provesNodeBad(strike)) continue;
    if (traitsOf(strike.cause).nodeEvidence == NodeEvidence::Conclusive) return true;
    recipes.insert(strike.recipe);
    ++proofs;
  }
  return recipes.size() >= 2 || proofs >= 3;
}

bool failsManyRecipes(const std::vector<Strike>& strikes, const std::string& node) {
  std::set<std::string> recipes;
  for (const auto& strike : strikes) {
    if (strike.node == node) recipes.insert(strike.recipe);
  }
  return recipes.size() >= kManyRecipes;
}

}  // namespace

bool isStrike(Cause cause, Blame blame) {
  switch (traitsOf(cause).nodeEvidence) {
    case NodeEvidence::None:
      return false;
    case NodeEvidence::Always:
    case NodeEvidence::Indirect:
      return true;
    case NodeEvidence::IfBlamed:
    case NodeEvidence::Conclusive:
      return blame == Blame::Node;
  }
  return false;
}

NodeVerdict judgeNode(const std::vector<Strike>& strikes,
                      const std::vector<Quarantine>& quarantines, int64_t poolNodes,
                      const Policy& policy) {
  SWEEPD_CHECK(!strikes.empty());
  const std::string& node = strikes.back().node;
  std::set<std::string> struck;
  for (const auto& strike : strikes) struck.insert(strike.node);

  const auto badNodes =
      std::ranges::count_if(struck, [&](const auto& name) { return isProvenBad(strikes, name); });
  // One failure may be chance, even where one node is all there is.
  if (badNodes >= poolNodes && strikes.size() > 1) return NodeVerdict::PausePool;

  const bool wasQuarantined = std::ranges::count(quarantines, node, &Quarantine::node) > 0;
  if (wasQuarantined) return NodeVerdict::Quarantine;

  // Failures that every node has single out none.
  const bool standsOut = std::ssize(struck) < poolNodes && failsManyRecipes(strikes, node);
  if (!standsOut && !isProvenBad(strikes, node)) return NodeVerdict::Keep;

  const auto allowed =
      static_cast<int64_t>(static_cast<double>(poolNodes) * policy.quarantineShare);
  return std::ssize(quarantines) < allowed ? NodeVerdict::Quarantine : NodeVerdict::KeepThoughBad;
}

bool isOutage(const std::vector<Strike>& strikes, Cause cause) {
  std::set<std::string> recipes;
  for (const auto& strike : strikes) {
    if (strike.cause == cause) recipes.insert(strike.recipe);
  }
  return recipes.size() >= kManyRecipes;
}

Duration quarantineLength(int64_t timesImposed, const Policy& policy) {
  const Duration doubled =
      policy.quarantine * (int64_t{1} << std::clamp<int64_t>(timesImposed, 0, kMaxDoublings));
  return std::max(policy.quarantine, std::min(doubled, kLongestQuarantine));
}

}  // namespace sweepd
