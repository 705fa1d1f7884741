#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"

namespace sweepd {

/// The generator's modes: no flag, `--no-evals`, `--evals-only`, `--all-evals` and `--smoke`.
enum class EvalMode { Default, None, Only, All, Smoke };

/// `Lowest` is `--trim-conc`, which acts once the evals are picked.
enum class Concurrencies { All, Lowest };

/// Marks the rows that get an eval; `Only` and `All` keep just those, as eval-only rows.
Matrix selectEvals(Matrix matrix, EvalMode mode, Rules rules,
                   Concurrencies concurrencies = Concurrencies::All);

/// The later rules keep one eval where two would be published under the same name.
void unmarkCollidingEvals(Matrix& matrix);

void keepMarkedEvals(Matrix& matrix);

}  // namespace sweepd
