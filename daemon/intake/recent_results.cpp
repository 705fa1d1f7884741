#include "daemon/intake/recent_results.hpp"

#include "daemon/intake/enrol.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {

void reuseRecentResults(Database& db, const Config& config, Draft& draft, Time since) {
  for (auto& point : draft.points) {
    for (const auto& source : store::measuredSince(db, point.spec.digest, since)) {
      if (!source.damaged.empty() || !objectionsToResult(db, config, point, source).empty())
        continue;
      reuseResult(point, source, db.get(source.sweep), draft.sweep.spec.actor, {});
      break;
    }
  }
}

}  // namespace sweepd
