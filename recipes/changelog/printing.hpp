#pragma once

#include "recipes/changelog/plan.hpp"

namespace sweepd {

/// The JSON of InferenceX's changelog planner, with its schema's order and defaults.
Json printPlan(const Plan& plan, const std::vector<ChangelogEntry>& entries,
               const std::string& baseRef, const std::string& headRef, Rules rules);

Json printChangelogMetadata(const std::vector<ChangelogEntry>& entries, const std::string& baseRef,
                            const std::string& headRef, Rules rules);

}  // namespace sweepd
