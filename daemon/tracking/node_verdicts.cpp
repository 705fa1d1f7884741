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

  Quarantine quarantine = earlier.value_or(
      Quarantine{.pool = pool,
                 .node = node,
                 .timesImposed = store::earlierQuarantines(transaction.db(), pool, node)});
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

std::vector<Strike> recentStrikes(Transaction& transaction, const Pool& pool) {
  return store::strikesOf(transaction.db(), pool.name, transaction.now() - kStrikeMemory);
}

std::string describeStrike(const Strike& strike) {
  return fmt::format("{} in attempt {}: {}", strike.cause, strike.attempt, strike.message);
}

/// True when the node is bad.
bool actOnStrikes(Transaction& transaction, const Pool& pool, const std::string& node,
                  const std::string& evidence) {
  const int64_t hosts = pool.isScheduled() ? pool.nodes : 1;
  const NodeVerdict verdict = judgeNode(node, recentStrikes(transaction, pool),
                                        store::quarantinesOf(transaction.db(), pool.name), hosts,
                                        transaction.config().policy);
  if (verdict == NodeVerdict::Quarantine) quarantineNode(transaction, pool.name, node, evidence);
  if (verdict == NodeVerdict::PausePool) {
    transaction.fleet().clearVerdictsOn(pool.name);
    pausePool(transaction, pool.name, "every node fails with " + evidence);
  }
  return verdict != NodeVerdict::Keep;
}

/// The nodes on which the attempt's points failed before are now more than suspects.
void confirmSuspicions(Transaction& transaction, const Pool& pool, const Attempt& attempt) {
  const auto points = store::pointsOf(transaction.db(), attempt.id);
  for (auto& strike : recentStrikes(transaction, pool)) {
    const bool isOfThesePoints =
        std::ranges::count(points, strike.point, &store::SlottedPoint::point) > 0;
    if (!isOfThesePoints || strike.proof != NodeProof::None ||
        contains(attempt.status.nodes, strike.node)) {
      continue;
    }
    strike.proof = NodeProof::SucceededElsewhere;
    transaction.fleet().updateStrike(strike);
    actOnStrikes(transaction, pool, strike.node,
                 fmt::format("{}; the same point then succeeded on {}", describeStrike(strike),
                             join(attempt.status.nodes, ", ")));
  }
}

/// True when the point has failed alike on another node, which clears both.
bool clearAlikeSuspicions(Transaction& transaction, const Pool& pool, const Strike& newest) {
  bool isAlike = false;
  for (auto& strike : recentStrikes(transaction, pool)) {
    const bool isMereSuspicion =
        strike.proof == NodeProof::None || strike.proof == NodeProof::Cleared;
    if (strike.point != newest.point || strike.cause != newest.cause ||
        strike.node == newest.node || !isMereSuspicion) {
      continue;
    }
    strike.proof = NodeProof::Cleared;
    transaction.fleet().updateStrike(strike);
    isAlike = true;
  }
  return isAlike;
}

Strike strikeOf(const Attempt& attempt, const Failure& failure, Time now) {
  return {.pool = attempt.spec.pool,
          .node = failure.node.value_or(""),
          .cause = failure.cause,
          .blame = failure.blame,
          .at = now,
          .attempt = attempt.id,
          .message = failure.message,
          .proof = failure.proof,
          .isAmongSeveral = attempt.status.nodes.size() > 1};
}

/// The check ended for a reason that is not the node's, so it proves nothing.
void postponeCheck(Transaction& transaction, Quarantine quarantine, const Failure& failure) {
  const bool wasOnlyInterrupted =
      failure.cause == Cause::SlurmAbort && failure.blame == Blame::Transient;
  const Policy& policy = transaction.config().policy;
  quarantine.until = transaction.now() + (wasOnlyInterrupted ? policy.backoff : policy.quarantine);
  transaction.fleet().setQuarantine(quarantine);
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
    confirmSuspicions(transaction, *pool, attempt);
    return {};
  }
  if (!failure || !failure->node || !isStrike(failure->cause, failure->blame)) return {};
  const auto points = store::pointsOf(db, attempt.id);
  const auto atItsTurn =
      std::ranges::find(points, attempt.status.slotsCollected, &store::SlottedPoint::slot);
  if (atItsTurn == points.end()) return {};

  Strike strike = strikeOf(attempt, *failure, transaction.now());
  strike.point = atItsTurn->point;
  strike.recipe = db.get(strike.point).spec.key;
  if (strike.proof == NodeProof::None && clearAlikeSuspicions(transaction, *pool, strike)) {
    strike.proof = NodeProof::Cleared;
  }
  transaction.fleet().addStrike(strike);

  const auto strikes = recentStrikes(transaction, *pool);
  return {.isOutage = isOutage(strikes, strike.cause),
          .nodeIsBad = strike.proof != NodeProof::Cleared &&
                       actOnStrikes(transaction, *pool, strike.node, describeStrike(strike)),
          .nodeFailsOtherRecipes = failsSeveralRecipes(strikes, strike.node)};
}

void concludeNodeCheck(Transaction& transaction, const Attempt& attempt,
                       const std::optional<Failure>& failure) {
  const std::string node = attempt.spec.probationNode.value_or("");
  const auto quarantine = findQuarantine(transaction, attempt.spec.pool, node);
  if (!quarantine || !quarantine->isOnProbation(transaction.now())) return;
  if (failure && failure->blame != Blame::Node)
    return postponeCheck(transaction, *quarantine, *failure);
  if (failure) {
    Strike strike = strikeOf(attempt, *failure, transaction.now());
    strike.node = node;
    strike.proof = NodeProof::FailedCheck;
    transaction.fleet().addStrike(strike);
    return quarantineNode(transaction, attempt.spec.pool, node,
                          "its check failed with " + describeStrike(strike));
  }
  if (attempt.status.stopReason) return;
  transaction.fleet().returnNode(*quarantine);
  transaction.log(LogLevel::Info, "node passed its check and returns",
                  {{"pool", attempt.spec.pool}, {"node", node}});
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
    const bool avoidsUnknownNode =
        std::ranges::any_of(point.status.history, namesUnknownNode) ||
        std::ranges::any_of(point.status.measuredOn,
                            [&](const std::string& node) { return !contains(known, node); });
    if (point.status.mayRunAnywhere || !avoidsUnknownNode) continue;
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
