#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/launch/launch.hpp"

namespace sweepd {

/// The variables that InferenceX's workflows derive from a row. `CONC` is as they set it.
Environment rowEnvironment(const Json& row, const Strings& extraFields);

/// `RESULT_FILENAME`, capped at 120 bytes.
std::string resultStem(const Json& row, const std::string& runnerName);

/// `HICACHE_RATIO` for `hicache-ratio`.
std::string variableName(std::string_view name);

/// The golden acceptance length for a speculative agentic throughput row; 0 for every other row.
/// Throws InputError when the repository's tables do not give one.
double goldenAcceptance(const Catalog& catalog, const Json& row, const Launch& launch);

/// Sets the acceptance length in the form that the row's engine reads. For an eval row it removes
/// every such setting.
void applyAcceptance(Environment& env, const Json& row, const Launch& launch, double length);
bool isAcceptanceVariable(const std::string& name);

}  // namespace sweepd
