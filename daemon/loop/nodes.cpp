#include "daemon/loop/nodes.hpp"

#include "daemon/policy/placement.hpp"
#include "daemon/policy/quarantine.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

constexpr int64_t kStrikeMemoryMs = int64_t{6} * 3'600'000;

void acquit(Ledger& ledger, const Attempt& attempt) {
  const auto quarantined = store::quarantinesOf(ledger.db, attempt.pool);
  for (const auto& node : attempt.nodes) {
    const auto own = std::ranges::find(quarantined, textOf(node), &Quarantine::node);
    if (own == quarantined.end() || isOnProbation(*own, ledger.now)) {
      store::clearNode(ledger.db, attempt.pool, textOf(node));
    }
  }
}

void pausePool(Ledger& ledger, const std::string& pool, const Failure& failure) {
  const std::string reason = "every node fails with " + failure.cause + ": " + failure.message;
  const auto quarantined = store::quarantinesOf(ledger.db, pool);
  store::clearNode(ledger.db, pool, "");
  for (auto byOperator : quarantined) {
    if (byOperator.level == 0) ledger.db.save(byOperator);
  }
  // An operator's hold has no end, and must not be replaced by one that has.
  if (!store::holdOn(ledger.db, "", pool, ledger.now)) {
    store::setHold(ledger.db, {.scope = "pool:" + pool,
                               .mode = "paused",
                               .reason = reason,
                               .until = ledger.now + ledger.config.policy.quarantineMs});
  }
  ledger.withdrawPending(pool);
  ledger.note("pool paused: " + reason, {{"pool", pool}});
}

}  // namespace

void quarantineNode(Ledger& ledger, const std::string& pool, const std::string& node,
                    const std::string& reason) {
  const auto quarantined = store::quarantinesOf(ledger.db, pool);
  const auto known = std::ranges::find(quarantined, node, &Quarantine::node);
  if (known != quarantined.end() && !isOnProbation(*known, ledger.now)) return;
  Quarantine quarantine =
      known == quarantined.end() ? Quarantine{.pool = pool, .node = node} : *known;
  quarantine.reason = reason;
  quarantine.until = ledger.now + quarantineMs(quarantine.level++, ledger.config.policy);
  ledger.db.save(quarantine);
  // Jobs that already wait in Slurm do not exclude the node, and it is the first to be free.
  if (known == quarantined.end()) ledger.withdrawPending(pool);
  ledger.note("node quarantined: " + reason, {{"pool", pool}, {"node", node}});
}

Circumstances judgeNodes(Ledger& ledger, const Attempt& attempt, const Failure& failure) {
  const Pool* pool = ledger.config.pool(attempt.pool);
  // A launcher places its own jobs, so nothing could keep them off a node.
  if (pool == nullptr || !attempt.runnerName.empty()) return {};
  if (attempt.slotsValid == attempt.slots) acquit(ledger, attempt);
  const auto points = store::pointsOf(ledger.db, attempt.id);
  if (attempt.slotsValid == attempt.slots || failure.node.empty() || points.empty() ||
      !isStrike(failure.cause, failure.blame)) {
    return {};
  }

  Strike strike{
      0, pool->name, failure.node, points[0].second.key, failure.cause, failure.blame, ledger.now};
  ledger.db.save(strike);
  auto strikes = store::strikesOf(ledger.db, pool->name, ledger.now - kStrikeMemoryMs);
  const NodeVerdict verdict = judgeNode(strikes, store::quarantinesOf(ledger.db, pool->name),
                                        pool->slurm ? pool->nodes : 1, ledger.config.policy);
  if (verdict == NodeVerdict::Quarantine) {
    quarantineNode(ledger, pool->name, failure.node, failure.cause + ": " + failure.message);
  }
  if (verdict == NodeVerdict::PausePool) pausePool(ledger, pool->name, failure);

  std::set<std::string> recipesAlike;
  for (const auto& earlier : strikes) {
    if (earlier.cause == failure.cause) recipesAlike.insert(earlier.key);
  }
  return {.outage = recipesAlike.size() >= 3, .nodeCondemned = verdict != NodeVerdict::Keep};
}

}  // namespace sweepd
