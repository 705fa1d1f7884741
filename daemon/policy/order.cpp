#include "daemon/policy/order.hpp"

#include <algorithm>
#include <tuple>

namespace sweepd {

size_t chooseContender(const std::vector<Contender>& contenders, Time now, const Policy& policy) {
  SWEEPD_CHECK(!contenders.empty());
  const auto rank = [&](const Contender& contender) {
    const auto gained = static_cast<double>(elapsed(contender.waitingSince, now) / policy.ageing);
    return std::tuple(-(contender.priority + gained), contender.gpusHeld, contender.waitingSince,
                      contender.point);
  };
  return std::ranges::min_element(contenders, {}, rank) - contenders.begin();
}

bool hasRoom(const PoolLoad& load, int64_t gpus, Room room) {
  const int64_t pending = load.pending + gpus;
  if (room == Room::FreeGpus) return load.running + pending <= load.capacity;
  return pending <= load.capacity && load.running + pending <= 2 * load.capacity;
}

}  // namespace sweepd
