#pragma once

#include <vector>

#include "api/commands/refusal.hpp"
#include "daemon/policy/coverage.hpp"
#include "store/model/sweep.hpp"

/// Puts into words what a request to reuse found. Pure.
namespace sweepd {

/// A change of a common file can differ in thousands, so only the first are named.
Strings namedDifferences(const Match& match);

ReuseSummary summariseReuse(const Sweep& source, const std::vector<Match>& matches,
                            const ReuseRequest& request, ReuseRule rule);

/// Says how to go on despite the gaps.
Refusal refusalForGaps(const ReuseSummary& summary, size_t plannedPoints);

/// Why nothing of the sweep may be reused, as the rest of a sentence about it.
std::optional<std::string> whyNotReusable(const Sweep& sweep, const PointCounts& counts);
/// Why it is not reused unless it is named.
std::optional<std::string> whyNotChosen(const Sweep& sweep);

}  // namespace sweepd
