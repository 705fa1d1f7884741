#pragma once

#include "recipes/results/measurement.hpp"
#include "recipes/row/row.hpp"

namespace sweepd::ingest {

/// One concurrency of an eval, as lm-eval's `meta_env.json` beside its results.
Json evalMetadata(const Row& row, int64_t conc);

/// One row for each task of lm-eval's `results`. `source` is where the export has that file.
Json evalRows(const Json& metadata, const Json& results, const std::string& source);

/// What lm-eval's file held of these scores, for when retention has deleted it.
Json resultsFromScores(const Measurements& scores);

}  // namespace sweepd::ingest
