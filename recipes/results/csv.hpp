#pragma once

#include "recipes/base/json.hpp"

namespace sweepd {

/// Nested keys become dotted columns. No cell can start a spreadsheet formula.
std::string toCsv(const Json& rows);

}  // namespace sweepd
