#pragma once

#include "recipes/tuning/experiment.hpp"
#include "recipes/yaml/fields.hpp"

namespace sweepd {

/// Reads `override`, `vary` and `search` of a request's body.
tuning::Experiment readExperiment(Fields& body);

}  // namespace sweepd
