#pragma once

#include <functional>

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"
#include "recipes/changelog/changelog.hpp"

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
  Matrix throughput;  ///< with fingerprints
  Matrix evals;
};

/// The entries that `head` appends, after the gate. Without a `file`, it reads each revision's
/// perf-changelog.yaml.
std::vector<ChangelogEntry> changelogEntries(const Tree& base, const Tree& head,
                                             const std::optional<std::string>& file,
                                             std::optional<int64_t> pullRequest);

/// `base` gives the catalog before the change, and is asked only for `append-only` entries.
Plan planEntries(const Catalog& head, const std::function<std::shared_ptr<const Catalog>()>& base,
                 std::vector<ChangelogEntry> entries, const PlanOptions& options);
/// The same rows piece by piece, the evals last. It may throw after it has given some.
void planEntries(const Catalog& head, const std::function<std::shared_ptr<const Catalog>()>& base,
                 std::vector<ChangelogEntry> entries, const PlanOptions& options,
                 const MatrixSink& sink);

/// The job family that a row belongs to, such as `single_node/8k1k` or `agentic_evals`. Fail-fast
/// acts within one.
std::string planBucket(const Row& row);

}  // namespace sweepd
