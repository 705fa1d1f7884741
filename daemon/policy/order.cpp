#include "daemon/policy/order.hpp"

#include <algorithm>
#include <tuple>

namespace sweepd {

size_t nextInLine(const std::vector<Contender>& contenders, int64_t now, const Policy& policy) {
  const auto rank = [&](const Contender& contender) {
    const int64_t aged = std::max<int64_t>(0, now - contender.waitingSince) / policy.ageingMs;
    return std::tuple(-(contender.priority + static_cast<double>(aged)), contender.gpusHeld,
                      contender.waitingSince, contender.pointId);
  };
  return std::ranges::min_element(contenders, {}, rank) - contenders.begin();
}

bool hasRoom(const PoolLoad& load, int64_t gpus, bool queueing) {
  return load.pending + gpus <= load.capacity &&
         load.running + load.pending + gpus <= (queueing ? 2 : 1) * load.capacity;
}

}  // namespace sweepd
