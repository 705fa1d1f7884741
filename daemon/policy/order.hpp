#pragma once

#include <vector>

#include "daemon/config/policy.hpp"
#include "store/model/ids.hpp"

namespace sweepd {

/// Where a team stands in one pool.
struct TeamStanding {
  double weight = 1;
  int64_t gpusHeld = 0;
  double recentGpus = 0;  ///< the mean over `share-window`
  Time lastServedAt;

  /// The team with the least is served first.
  [[nodiscard]] double share() const {
    return (static_cast<double>(gpusHeld) + recentGpus) / weight;
  }
};

/// The next point of one sweep for one pool.
struct Contender {
  PointId point;
  double priority = 0;
  Time waitingSince;     ///< since it was queued, or since its sweep was last served here
  int64_t gpusHeld = 0;  ///< by its sweep in this pool
  const TeamStanding* team = nullptr;  ///< null where no teams are configured
};

/// Gives an index.
///
/// Within a team, priority with ageing comes first, then the sweep that holds less of the pool,
/// then the longer wait, then the older point. A sweep that is being served does not age, so a
/// large one cannot outgrow a small newcomer.
///
/// Between teams, priority comes first and then the smaller share. A team's wait lifts it to the
/// highest priority and no further, so none starves, and weights hold however long the jobs are.
size_t chooseContender(const std::vector<Contender>& contenders, Time now, const Policy& policy);

/// In GPUs.
struct PoolLoad {
  int64_t capacity = 0;
  int64_t running = 0;
  int64_t pending = 0;
  std::optional<int64_t> limit;  ///< for both together
  int64_t unavailable = 0;       ///< of the capacity, on nodes that are drained or down
};

enum class Room {
  FreeGpus,
  /// Up to a pool's worth may wait in the scheduler, so that no GPU idles until the next poll.
  SchedulerQueue,
};

bool passesLimit(const PoolLoad& load, int64_t gpus);
bool hasRoom(const PoolLoad& load, int64_t gpus, Room room);

}  // namespace sweepd
