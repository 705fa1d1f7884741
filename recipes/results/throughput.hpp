#pragma once

#include "recipes/results/judgement.hpp"

namespace sweepd {

/// Validates a client's files and gives InferenceX's published row for each concurrency of `row`.
/// A processed `agg_` file is published as it is, once its raw file has passed.
Judgement judgeThroughput(const Row& row, const std::vector<ResultFile>& files);

}  // namespace sweepd
