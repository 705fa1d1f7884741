#pragma once

#include "recipes/catalog/matrix_row.hpp"
#include "recipes/matrix/selection.hpp"

namespace sweepd {

inline constexpr size_t kMaxRows = 100'000;

/// The rows in InferenceX's order, before evals are marked. Throws InputError with every problem.
Matrix expand(const Catalog& catalog, const Selection& selection, Rules rules);
void expand(const Catalog& catalog, const Selection& selection, Rules rules,
            const MatrixSink& sink);

/// A sink that appends to `matrix`.
MatrixSink collectInto(Matrix& matrix);

}  // namespace sweepd
