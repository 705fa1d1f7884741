#include "daemon/policy/quarantine.hpp"

#include <algorithm>
#include <set>

namespace sweepd {
namespace {

constexpr Duration kLongestQuarantine = 24h;
constexpr int64_t kMaxDoublings = 10;
/// So many different recipes are unlikely to be broken at once.
constexpr size_t kManyRecipes = 3;

/// One success elsewhere settles it.
bool pointsAtNode(const Strike& strike) {
  const bool mayBeVictim =
      strike.isAmongSeveral && traitsOf(strike.cause).nodeEvidence == NodeEvidence::Indirect;
  return strike.blame == Blame::Node && !mayBeVictim;
}

bool isProvenBad(const std::vector<Strike>& strikes, const std::string& node) {
  std::set<PointId> confirmed;
  int64_t failures = 0;
  for (const auto& strike : strikes) {
    if (strike.node != node || strike.proof == NodeProof::Cleared) continue;
    ++failures;
    if (strike.proof == NodeProof::None) continue;
    if (pointsAtNode(strike)) return true;
    confirmed.insert(strike.point);
  }
  // Engines also crash by chance, and then succeed wherever they run next.
  return confirmed.size() >= 2 && failures >= 3;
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
      return blame == Blame::Node;
  }
  return false;
}

NodeVerdict judgeNode(const std::string& node, const std::vector<Strike>& strikes,
                      const std::vector<Quarantine>& quarantines, int64_t poolNodes,
                      const Policy& policy) {
  if (!isProvenBad(strikes, node)) return NodeVerdict::Keep;
  std::set<std::string> struck;
  for (const auto& strike : strikes) struck.insert(strike.node);
  const auto badNodes =
      std::ranges::count_if(struck, [&](const auto& name) { return isProvenBad(strikes, name); });
  // One failure may be chance, even where one node is all there is.
  if (badNodes >= poolNodes && strikes.size() > 1) return NodeVerdict::PausePool;

  const bool wasQuarantined = std::ranges::count(quarantines, node, &Quarantine::node) > 0;
  if (wasQuarantined) return NodeVerdict::Quarantine;
  const auto allowed =
      static_cast<int64_t>(static_cast<double>(poolNodes) * policy.quarantineShare);
  return std::ssize(quarantines) < allowed ? NodeVerdict::Quarantine : NodeVerdict::KeepThoughBad;
}

bool failsSeveralRecipes(const std::vector<Strike>& strikes, const std::string& node) {
  std::set<std::string> recipes;
  for (const auto& strike : strikes) {
    if (strike.node == node && strike.proof != NodeProof::Cleared) recipes.insert(strike.recipe);
  }
  return recipes.size() > 1;
}

Strings suspectsOf(const std::vector<Strike>& openSuspicions, const std::string& pool) {
  std::map<std::string, std::set<PointId>> pointsByNode;
  for (const auto& strike : openSuspicions) {
    if (strike.pool == pool) pointsByNode[strike.node].insert(strike.point);
  }
  Strings suspects;
  for (const auto& [node, points] : pointsByNode) {
    if (points.size() > 1) suspects.push_back(node);
  }
  return suspects;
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
