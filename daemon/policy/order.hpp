#pragma once

#include <vector>

#include "daemon/config/policy.hpp"
#include "store/model/ids.hpp"

namespace sweepd {

/// The next point of one sweep for one pool.
struct Contender {
  PointId point;
  double priority = 0;
  Time waitingSince;     ///< since it was queued, or since its sweep was last served here
  int64_t gpusHeld = 0;  ///< by its sweep in this pool
};

/// Gives an index. Priority with ageing comes first, then the sweep that holds less of the pool,
/// then the longer wait, then the older point. A sweep that is being served does not age, so a
/// large one cannot outgrow a small newcomer.
size_t chooseContender(const std::vector<Contender>& contenders, Time now, const Policy& policy);

/// In GPUs.
struct PoolLoad {
  int64_t capacity = 0;
  int64_t running = 0;
  int64_t pending = 0;
};

enum class Room {
  FreeGpus,
  /// Up to a pool's worth may wait in the scheduler, so that no GPU idles until the next poll.
  SchedulerQueue,
};

bool hasRoom(const PoolLoad& load, int64_t gpus, Room room);

}  // namespace sweepd
