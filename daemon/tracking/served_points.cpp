#include "daemon/tracking/served_points.hpp"

#include "daemon/policy/failures.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

void delaySiblings(Transaction& transaction, const Point& point, const RetryDecision& decision) {
  const Cause cause = decision.entry.cause;
  for (auto& sibling : store::pointsOfArm(transaction.db(), point.sweep, point.spec.arm)) {
    if (!sibling.is(PointState::Queued) || sibling.id == point.id) continue;
    // They read the same weights from the same place, so the retry that did not help was theirs
    // too.
    if (!decision.retries && cause == Cause::SharedStorage) {
      sibling.status.history.push_back(decision.entry);
    }
    transaction.requeuePoint(sibling, "a sibling failed with " + nameOf(cause), decision.delay);
  }
}

}  // namespace

std::optional<Point> findServedPoint(Database& db, const Attempt& attempt, PointId id) {
  Point point = db.get(id);
  if (!point.isDispatched() || point.status.attempt != attempt.id) return std::nullopt;
  return point;
}

RetryDecision failOrRetry(Transaction& transaction, Point& point, const Attempt& attempt,
                          const Failure& failure, Circumstances circumstances) {
  circumstances.history = point.status.history;
  circumstances.passedBefore =
      attempt.prerequisite() == nullptr && store::passedBefore(transaction.db(), point.spec.digest);
  if (const Pool* pool = transaction.config().pool(attempt.spec.pool)) {
    circumstances.nodesHoldModels = !pool->models.empty();
    circumstances.hasOtherNodes = !attempt.spec.detached && pool->nodes > point.routing.nodes;
  }

  RetryDecision decision = decideRetry(failure, circumstances, transaction.config().policy);
  if (decision.isRemembered) point.status.history.push_back(decision.entry);
  if (decision.retries) {
    transaction.requeuePoint(point, describeFailure(failure) + " (" + decision.reason + ")",
                             decision.delay);
  } else {
    transaction.failPoint(point, failure.cause, decision.entry.blame, describeFailure(failure));
  }
  if (decision.delaysSiblings) delaySiblings(transaction, point, decision);
  return decision;
}

}  // namespace sweepd
