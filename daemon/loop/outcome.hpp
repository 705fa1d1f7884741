#pragma once

#include "cluster/site/messages.hpp"
#include "daemon/loop/ledger.hpp"

/// What an attempt's results and its end mean for its points, its nodes and the totals.
namespace sweepd {

/// Judges the slots below `upTo` that are finished and not yet collected.
void collectResults(Ledger& ledger, Attempt& attempt, const Sighting& sighting, int64_t upTo);

/// Ends the attempt, and saves it. `failure` has no cause when the agent finished its work or was
/// called off.
void conclude(Ledger& ledger, Attempt& attempt, Failure failure, int64_t endedAt);

/// The points that wait for this attempt, each with its slot.
std::vector<std::pair<int64_t, Point>> pointsServedBy(Database& db, const Attempt& attempt);

}  // namespace sweepd
