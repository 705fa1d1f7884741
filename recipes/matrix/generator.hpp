#pragma once

#include "recipes/matrix/evals.hpp"
#include "recipes/matrix/selection.hpp"

namespace sweepd {

struct GeneratorOptions {
  Rules rules = Rules::August2026;
  Strings experimentNames;
  EvalMode evals = EvalMode::Default;
  Concurrencies concurrencies = Concurrencies::All;
};

/// What InferenceX's `full-sweep` or `test-config` prints. Throws InputError.
Matrix generate(const Catalog& catalog, const Selection& selection, const GeneratorOptions& options,
                Problems& warnings);

/// Gives the rows their fingerprints and engine environments. A row whose recipe does not bind gets
/// neither, and `problems` says why. A video row's fingerprint needs InferenceX's video harness.
void digestRecipes(const Catalog& catalog, Matrix& matrix, Rules rules, Problems& problems);

}  // namespace sweepd
