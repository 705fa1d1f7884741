#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/row/row.hpp"

/// The rules of `append-only` changelog entries, which add points to published curves. Both throw
/// InputError.
namespace sweepd {

/// Nothing but the `selected` scenarios of the selected keys may differ between the two revisions.
void checkAppendOnlyScope(const Catalog& base, const Catalog& head,
                          const std::map<std::string, std::set<std::string>>& selected);

/// The points of `after` that `before` lacks. None may be removed or altered, and no image may
/// change.
Rows addedPoints(const Rows& before, Rows after);

}  // namespace sweepd
