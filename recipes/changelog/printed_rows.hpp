#pragma once

#include "recipes/row/row.hpp"

namespace sweepd {

/// The rows of a generator's list, or of all families of a changelog plan. Each has what sweepd
/// itself reads of a row, in the right type. Throws InputError with every problem.
std::vector<Row> readPrintedRows(const Json& printed);

/// A changelog plan prints defaults that the generator leaves out. This gives the row those that
/// `model` has, and no others.
Row withDefaultsOf(const Row& row, const Row& model);

}  // namespace sweepd
