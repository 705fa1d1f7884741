#pragma once

#include "recipes/row/row.hpp"

namespace sweepd {

/// The variables that InferenceX's workflows derive from a row. `CONC` is as they set it.
Environment rowEnvironment(const Row& row, const Strings& extraFields);

/// `RESULT_FILENAME`, capped at 120 bytes.
std::string resultStem(const Row& row, const std::string& runnerName);

}  // namespace sweepd
