#pragma once

#include "daemon/cli/common/options.hpp"
#include "recipes/base/json.hpp"

namespace sweepd::cli {

/// Gives a request's body its `override`, `vary` and `search`. Throws InputError.
void addExperiment(const ExperimentArguments& arguments, Json& body);

}  // namespace sweepd::cli
