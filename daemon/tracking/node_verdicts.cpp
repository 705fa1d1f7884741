#include "daemon/tracking/node_verdicts.hpp"

#include <algorithm>

#include "daemon/policy/quarantine.hpp"
#include "recipes/base/format.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/fleet.hpp"

namespace sweepd {
namespace {

std::optional<Quarantine> findQuarantine(Transaction& transaction, const std::string& pool,
                                         const std::string& node) {
  const auto quarantines = store::quarantinesOf(transaction.db(), pool);
  const auto found = std::ranges::find(quarantines, node, &Quarantine::node);
  return found == quarantines.end() ? std::nullopt : std::optional(*found);
}

void clearNodesOf(Transaction& transaction, const Attempt& attempt) {
  for (const auto& node : attempt.status.nodes) {
    const auto quarantine = findQuarantine(transaction, attempt.spec.pool, node);
    // A job that began before a quarantine does not end it.
    if (!quarantine || quarantine->isOnProbation(transaction.now())) {
      transaction.fleet().clearNode(attempt.spec.pool, node);
    }
  }
}

void quarantineNode(Transaction& transaction, const std::string& pool, const std::string& node,
                    const std::string& reason) {
  const auto earlier = findQuarantine(transaction, pool, node);
  if (earlier && !earlier->isOnProbation(transaction.now())) return;

  Quarantine quarantine = earlier.value_or(Quarantine{.pool = pool, .node = node});
  quarantine.reason = reason;
  quarantine.until =
      transaction.now() + quarantineLength(quarantine.timesImposed, transaction.config().policy);
  ++quarantine.timesImposed;
  transaction.fleet().setQuarantine(quarantine);
  // Jobs that already wait in the scheduler do not exclude the node, and it is the first to be
  // free.
  if (!earlier) transaction.withdrawPending(pool);
  transaction.log(LogLevel::Info, "node quarantined: " + reason, {{"pool", pool}, {"node", node}});
}

}  // namespace

Circumstances judgeNodes(Transaction& transaction, const Attempt& attempt,
                         const std::optional<Failure>& failure) {
  Database& db = transaction.db();
  const Pool* pool = transaction.config().pool(attempt.spec.pool);
  // A launcher places its own jobs, so nothing could keep them off a node.
  if (pool == nullptr || attempt.launcher() != nullptr) return {};
  if (attempt.hasAllResults()) {
    clearNodesOf(transaction, attempt);
    return {};
  }
  if (!failure || !failure->node || !isStrike(failure->cause, failure->blame)) return {};
  const auto points = store::pointsOf(db, attempt.id);
  if (points.empty()) return {};

  const std::string& node = *failure->node;
  transaction.fleet().addStrike({.pool = pool->name,
                                 .node = node,
                                 .recipe = db.get(points.front().point).spec.key,
                                 .cause = failure->cause,
                                 .blame = failure->blame,
                                 .at = transaction.now()});
  const auto strikes = store::strikesOf(db, pool->name, transaction.now() - kStrikeMemory);
  const int64_t hosts = pool->isScheduled() ? pool->nodes : 1;
  const NodeVerdict verdict =
      judgeNode(strikes, store::quarantinesOf(db, pool->name), hosts, transaction.config().policy);

  const std::string evidence = fmt::format("{}: {}", failure->cause, failure->message);
  if (verdict == NodeVerdict::Quarantine) quarantineNode(transaction, pool->name, node, evidence);
  if (verdict == NodeVerdict::PausePool) {
    transaction.fleet().clearVerdictsOn(pool->name);
    pausePool(transaction, pool->name, "every node fails with " + evidence);
  }
  return {.isOutage = isOutage(strikes, failure->cause), .nodeIsBad = verdict != NodeVerdict::Keep};
}

void giveUpProbation(Transaction& transaction, Attempt& attempt) {
  SWEEPD_CHECK(attempt.spec.probationNode);
  transaction.stopAttempt(attempt, StopReason::Withdrawn);
  const std::string reason = "Slurm does not offer it: " + attempt.status.waiting.value_or("");
  quarantineNode(transaction, attempt.spec.pool, attempt.spec.probationNode.value_or(""), reason);
}

bool forgetUnknownNodes(Transaction& transaction, const Attempt& attempt, const Strings& known) {
  bool hadUnknown = false;
  for (const auto& quarantine : store::quarantinesOf(transaction.db(), attempt.spec.pool)) {
    if (contains(known, quarantine.node)) continue;
    transaction.fleet().clearNode(quarantine.pool, quarantine.node);
    transaction.access().audit("sweepd", "release", "node " + quarantine.node,
                               "its cluster has no such node");
    transaction.log(LogLevel::Warning, "quarantine ended: the cluster has no such node",
                    {{"pool", quarantine.pool}, {"node", quarantine.node}});
    hadUnknown = true;
  }

  const auto namesUnknownNode = [&](const PastFailure& failure) {
    return failure.node && !contains(known, *failure.node);
  };
  for (const auto& slotted : store::pointsOf(transaction.db(), attempt.id)) {
    Point point = transaction.db().get(slotted.point);
    if (point.status.mayRunAnywhere ||
        std::ranges::none_of(point.status.history, namesUnknownNode)) {
      continue;
    }
    transaction.letRunAnywhere(point);
    hadUnknown = true;
  }
  return hadUnknown;
}

void pausePool(Transaction& transaction, const std::string& pool, const std::string& reason) {
  const auto holds = store::holdsInForce(transaction.db(), transaction.now());
  // An operator's hold has no end, and must not be replaced by one that has.
  const bool isHeld = std::ranges::any_of(holds, [&](const Hold& hold) {
    return hold.scope.kind == HoldScope::Kind::Pool && hold.scope.name == pool;
  });
  if (!isHeld) {
    transaction.fleet().setHold(
        {.scope = {HoldScope::Kind::Pool, pool},
         .mode = HoldMode::Paused,
         .reason = reason,
         .until = transaction.now() + transaction.config().policy.quarantine});
  }
  transaction.withdrawPending(pool);
  transaction.log(LogLevel::Info, "pool paused: " + reason, {{"pool", pool}});
}

}  // namespace sweepd
