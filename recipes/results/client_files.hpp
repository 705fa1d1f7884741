#pragma once

#include "recipes/results/judgement.hpp"

namespace sweepd {

/// A client's result, with the keys and units of InferenceX's own client. `client` names one whose
/// shape is another. Throws InvalidResult, also for a shape that is not known.
Json readClientFile(const ResultFile& file);

}  // namespace sweepd
