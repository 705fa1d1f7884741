#pragma once

#include "api/commands.hpp"

namespace sweepd::views {

/// InferenceX's published rows. With `annotate`, each also says under `sweepd` which point and
/// curve it belongs to.
Json results(Database& db, int64_t sweepId, const std::string& kind, bool annotate);

inline constexpr double kDefaultThreshold = 0.05;

/// Point by point against the sweep `with`, or for 0 against each recipe's last published results.
/// A fall of more than `threshold`, a share, is a regression.
Json compare(Database& db, const Sweep& sweep, int64_t with, double threshold);

}  // namespace sweepd::views
