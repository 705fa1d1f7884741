#pragma once

#include "store/model/point.hpp"
#include "store/sqlite/database.hpp"

namespace sweepd::store {

/// One arm's search, as far as it has come.
struct ArmSearch {
  tuning::SearchPlan plan;
  /// In the order in which they were added. Each point is the probe of the same index.
  std::vector<Point> points;
  std::vector<tuning::Probe> probes;
  tuning::SearchState state;
};

/// Nothing for an arm that is not searched.
std::optional<ArmSearch> searchOf(Database& db, SweepId sweep, const Arm& arm);
/// In the order of the plan.
std::vector<ArmSearch> searchesOf(Database& db, SweepId sweep);

/// The point failed or was skipped for its load, which answers its search.
bool isMissByFailure(Database& db, const Point& point);

inline tuning::Pace paceOf(const Point& point) {
  return point.spec.plan.sharesServer ? tuning::Pace::SeveralAtOnce : tuning::Pace::OneAtATime;
}

}  // namespace sweepd::store
