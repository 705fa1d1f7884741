#pragma once

#include <cstddef>
#include <vector>

#include "daemon/policy/settings.hpp"

namespace sweepd {

/// The next point of one sweep for one pool.
struct Contender {
  int64_t pointId = 0;
  double priority = 0;
  int64_t waitingSince = 0;  ///< since it was queued, or since its sweep was last served here
  int64_t gpusHeld = 0;      ///< by its sweep in this pool
};

/// Priority with ageing first; then the sweep that holds less of the pool; then the longer wait;
/// then age. A sweep that is being served does not age, so a large one cannot outgrow a small
/// newcomer.
size_t nextInLine(const std::vector<Contender>& contenders, int64_t now, const Policy& policy);

struct PoolLoad {
  int64_t capacity = 0;
  int64_t running = 0;
  int64_t pending = 0;
};

/// With `queueing`, up to a pool's worth may wait in Slurm, so that no GPU idles until the next
/// poll. The caller stops at the first point that has no room, which keeps small jobs from starving
/// a large one.
bool hasRoom(const PoolLoad& load, int64_t gpus, bool queueing);

}  // namespace sweepd
