#pragma once

#include "recipes/base/json.hpp"

namespace sweepd::srt {

inline bool isSchema1(const Json& recipe) { return field(recipe, "schema") != 2; }

/// Moves the keys of schema 1 to where schema 2 has them, and leaves `schema` as it is. A key that
/// it does not know stays in its place, so that it is still seen.
Json inShapeOfSchema2(Json recipe);

}  // namespace sweepd::srt
