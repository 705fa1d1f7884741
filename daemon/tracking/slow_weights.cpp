#include "daemon/tracking/slow_weights.hpp"

#include "daemon/policy/failures.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

std::optional<std::string> modelOf(Database& db, const Attempt& attempt) {
  const auto points = store::pointsOf(db, attempt.id);
  if (points.empty()) return std::nullopt;
  return db.get(points.front().point).spec.row.model();
}

}  // namespace

void judgeStorage(Transaction& transaction, const Attempt& attempt,
                  const std::optional<Failure>& failure) {
  Database& db = transaction.db();
  const std::string& cluster = attempt.spec.cluster;
  const bool wasTooSlow = failure && failure->cause == Cause::SharedStorage && failure->isOfWeights;
  const auto model = wasTooSlow || attempt.status.ready ? modelOf(db, attempt) : std::nullopt;
  if (!model) return;
  if (!wasTooSlow) return transaction.fleet().clearSlowWeights(cluster, *model, attempt.id);

  transaction.fleet().recordSlowWeights(cluster, *model, attempt.id);
  for (auto& other : store::liveAttemptsOn(db, cluster)) {
    const bool hasNotStarted =
        other.isPending() && !other.isConcluded() && !other.status.stopReason;
    if (hasNotStarted && other.id != attempt.id && modelOf(db, other) == model) {
      transaction.stopAttempt(other, StopReason::Withdrawn);
    }
  }
}

void giveUpOnStorage(Transaction& transaction, const Attempt& check, const Failure& failure) {
  // Each sweep gets one failed point that shows the check.
  std::map<SweepId, PointId> firstOfSweep;
  for (const PointId id : store::pointsAwaiting(transaction.db(), *check.prerequisite())) {
    Point point = transaction.db().get(id);
    if (const auto [first, isNew] = firstOfSweep.try_emplace(point.sweep, id); !isNew) {
      transaction.skipPoint(
          point, fmt::format("point {} failed with {}", first->second, describeFailure(failure)));
      continue;
    }
    transaction.linkPoint(point, {check.id, 0});
    transaction.failPoint(point, failure.cause, failure.blame, describeFailure(failure));
  }
}

}  // namespace sweepd
