#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/catalog/matrix_row.hpp"

/// The rules of `append-only` changelog entries, which add points to published curves. Both throw
/// InputError.
namespace sweepd {

using ScenariosByKey = std::map<std::string, std::set<Scenario>>;

/// Nothing but the `selected` scenarios of the selected keys may differ between the two revisions.
void checkAppendOnlyScope(const Catalog& base, const Catalog& head, const ScenariosByKey& selected);

/// The points of `after` that `before` lacks. None may be removed or altered, and no image may
/// change.
Matrix addedPoints(const Matrix& before, Matrix after);

}  // namespace sweepd
