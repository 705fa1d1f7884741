#pragma once

#include "recipes/catalog/catalog.hpp"
#include "recipes/results/judgement.hpp"
#include "recipes/results/thresholds.hpp"

namespace sweepd {

/// The repository's thresholds for one model.
EvalThresholds evalThresholds(const Catalog& catalog, const std::string& modelPrefix,
                              Problems& problems);

/// Judges lm-eval's files and gives one row for each metric.
Judgement judgeEval(const Row& row, const std::vector<ResultFile>& files,
                    const EvalThresholds& thresholds);

/// Whether scores that passed once also reach these thresholds.
bool reachThresholds(const Measurements& scores, const EvalThresholds& thresholds);

}  // namespace sweepd
