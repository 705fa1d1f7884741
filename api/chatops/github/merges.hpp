#pragma once

#include "api/chatops/github/pull_context.hpp"

namespace sweepd::github {

/// Publishes the results that measured a merged pull request, waits for a sweep that still may, or
/// says loudly that there are none.
void publishMerge(PullContext& pull);

/// The same, from the results of one sweep that has ended.
void publishMergeFrom(PullContext& pull, SweepId source);

}  // namespace sweepd::github
