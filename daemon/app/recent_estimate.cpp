#include "daemon/app/recent_estimate.hpp"

#include "daemon/dispatch/stored_queue.hpp"

namespace sweepd {

std::shared_ptr<const FleetEstimate> RecentEstimate::with(Database& db, SweepId sweep) {
  constexpr int64_t kLifeOverCost = 10;
  // Below this, every request gets a new one.
  constexpr Duration kNoticeableCost = 100ms;
  const std::scoped_lock turn(mutex_);
  const SteadyTime startedAt = state_.steadyNow();
  if (estimate_ && startedAt < staleAt_ && estimate_->sweeps.contains(sweep)) return estimate_;

  const auto config = state_.config();
  const Time now = state_.now();
  estimate_.reset();
  estimate_ = std::make_shared<const FleetEstimate>(
      estimateFleet(db, readFleet(db, state_, *config, now), *config, now));
  const Duration cost = state_.steadyNow() - startedAt;
  staleAt_ = cost < kNoticeableCost ? startedAt : startedAt + kLifeOverCost * cost;
  return estimate_;
}

}  // namespace sweepd
