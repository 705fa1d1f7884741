#pragma once

#include "recipes/catalog/catalog.hpp"

namespace sweepd {

/// The filters of InferenceX's generator. `keys` makes it `test-config`; without, it is
/// `full-sweep`. An empty list admits everything, except that video must be named.
struct Selection {
  std::optional<std::vector<const Recipe*>> keys;
  std::vector<int64_t> conc;
  Strings keyPrefixes;
  Strings precisions;
  Strings frameworks;
  Strings runnerTypes;
  Strings lengths;
  std::vector<Scenario> scenarios;
  std::string runnerNodeFilter;
  int64_t stepSize = 2;
  std::optional<int64_t> minConc;
  std::optional<int64_t> maxConc;
  std::optional<int64_t> maxTp;
  std::optional<int64_t> maxEp;
  bool singleNode = false;  ///< neither of the two means both
  bool multiNode = false;
};

/// Throws InputError with every problem.
void checkSelection(const Catalog& catalog, const Selection& selection, Rules rules);

/// Warns of a `--model-prefix` that also catches another model's keys.
void checkKeyPrefixes(const Catalog& catalog, const Strings& prefixes, Rules rules,
                      Problems& problems);

std::vector<const Recipe*> selectRecipes(const Catalog& catalog, const Selection& selection,
                                         Rules rules);
bool selectsDeployment(const Recipe& recipe, const Deployment& deployment,
                       const Selection& selection);
std::vector<int64_t> selectConcurrencies(const Recipe& recipe, const Deployment& deployment,
                                         const Selection& selection);
Strings selectRunners(const Catalog& catalog, const Recipe& recipe, const Selection& selection);
int64_t selectExpertParallelism(const Recipe& recipe, const Deployment& deployment,
                                const Selection& selection);

}  // namespace sweepd
