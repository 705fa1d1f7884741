#pragma once

#include <set>
#include "recipes/base/json.hpp"

namespace sweepd::srt {

/// What a recipe, in the shape of schema 2, uses and sweepd lacks: such as `dynamo.sidecar` or
/// `frontend.type: llm-d`. A key that is not known to be harmless counts.
std::set<std::string> missingFeatures(const Json& recipe);

/// It is switched off, or only feeds srt-slurm's own dashboards.
bool isLeftOut(const Json& service);

}  // namespace sweepd::srt
