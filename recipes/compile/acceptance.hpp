#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/row/row.hpp"

/// Synthetic acceptance, for recipes in the shape of schema 2.
namespace sweepd::srt {

/// Whether InferenceX would run the row at an acceptance length from its golden tables.
bool needsGoldenLength(const Json& recipe, const Row& row);
bool hasGoldenTables(const Catalog& catalog);

/// The length that the row states or the tables give; nothing where acceptance is real. Throws
/// InputError when the tables lack it.
std::optional<double> acceptanceLength(const Catalog& catalog, const Json& recipe, const Row& row);

/// Writes the length into each role that speculates. Without one, it removes any that the recipe
/// has.
void setAcceptance(Json& recipe, std::optional<double> length);

}  // namespace sweepd::srt
