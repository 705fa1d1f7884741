#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {

inline constexpr size_t kMaxRows = 100'000;

/// The filters of InferenceX's generator. `keys` makes it `test-config`; without, it is
/// `full-sweep`.
struct Selection {
  std::optional<std::vector<const Recipe*>> keys;
  std::vector<int64_t> conc;
  Strings keyPrefixes;
  Strings precisions;
  Strings frameworks;
  Strings runnerTypes;
  Strings lengths;
  Strings scenarios;
  std::string runnerNodeFilter;
  int64_t stepSize = 2;
  std::optional<int64_t> minConc;
  std::optional<int64_t> maxConc;
  std::optional<int64_t> maxTp;
  std::optional<int64_t> maxEp;
  bool singleNode = false;  ///< neither of the two means both
  bool multiNode = false;
};

/// The rows in InferenceX's order, before evals are marked. Throws InputError with every problem.
Rows expand(const Catalog& catalog, const Selection& selection, Rules rules);

/// Warns of a `--model-prefix` that also catches another model's keys.
void checkKeyPrefixes(const Catalog& catalog, const Strings& prefixes, Problems& problems);

}  // namespace sweepd
