#pragma once

#include <functional>

#include "recipes/changelog/changelog.hpp"
#include "recipes/matrix/matrix.hpp"

namespace sweepd {

struct PlanOptions {
  Rules rules = Rules::August2026;
  bool trim = false;
  bool allEvals = false;
  bool evalsOnly = false;
  bool noEvals = false;
  std::vector<int64_t> conc;
};

/// The jobs of one pull request, as InferenceX's changelog planner gives them.
struct Plan {
  Rows throughput;  ///< with fingerprints
  Rows evals;
};

/// The entries that `head` appends, after the gate. An empty `file` means each revision's
/// perf-changelog.yaml.
std::vector<ChangelogEntry> changelogEntries(const Tree& base, const Tree& head,
                                             const std::string& file, int64_t pullRequest);

/// `base` gives the catalog before the change, and is asked only for `append-only` entries.
Plan planEntries(const Catalog& head, const std::function<std::shared_ptr<const Catalog>()>& base,
                 std::vector<ChangelogEntry> entries, const PlanOptions& options);

/// The job family that a row belongs to, such as `single_node/8k1k` or `agentic_evals`. Fail-fast
/// acts within one.
std::string planBucket(const Json& row);

/// The planner's JSON, with its schema's defaults filled in.
Json printPlan(const Plan& plan, const std::vector<ChangelogEntry>& entries,
               const std::string& baseRef, const std::string& headRef, Rules rules);

}  // namespace sweepd
