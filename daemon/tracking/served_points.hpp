#pragma once

#include <optional>

#include "daemon/policy/retry.hpp"
#include "daemon/state/transaction.hpp"

/// The points for which an attempt runs.
namespace sweepd {

/// The point, if its job is this attempt. Changing one point may change another, so read each just
/// before its turn.
std::optional<Point> findServedPoint(Database& db, const Attempt& attempt, PointId id);

/// Applies the retry policy: fails the point, or queues it again.
RetryDecision failOrRetry(Transaction& transaction, Point& point, const Attempt& attempt,
                          const Failure& failure, Circumstances circumstances = {});

}  // namespace sweepd
