#include "daemon/policy/order.hpp"

#include <algorithm>
#include <tuple>

namespace sweepd {
namespace {

double withAgeing(double priority, Time waitingSince, Time now, const Policy& policy) {
  return priority + static_cast<double>(elapsed(waitingSince, now) / policy.ageing);
}

/// Each team's first.
std::vector<const Contender*> leadersOf(const std::vector<Contender>& contenders, Time now,
                                        const Policy& policy) {
  const auto rank = [&](const Contender& contender) {
    return std::tuple(-withAgeing(contender.priority, contender.waitingSince, now, policy),
                      contender.gpusHeld, contender.waitingSince, contender.point);
  };
  std::vector<const Contender*> leaders;
  for (const auto& contender : contenders) {
    const auto leader = std::ranges::find(leaders, contender.team, &Contender::team);
    if (leader == leaders.end()) {
      leaders.push_back(&contender);
    } else if (rank(contender) < rank(**leader)) {
      *leader = &contender;
    }
  }
  return leaders;
}

}  // namespace

size_t chooseContender(const std::vector<Contender>& contenders, Time now, const Policy& policy) {
  SWEEPD_CHECK(!contenders.empty());
  const auto leaders = leadersOf(contenders, now, policy);
  if (leaders.size() == 1) return leaders.front() - contenders.data();

  const double highest = std::ranges::max(leaders, {}, &Contender::priority)->priority;
  const auto rank = [&](const Contender* leader) {
    const Time waitingSince = std::max(leader->waitingSince, leader->team->lastServedAt);
    const double priority =
        std::min(highest, withAgeing(leader->priority, waitingSince, now, policy));
    return std::tuple(-priority, leader->team->share(), waitingSince, leader->point);
  };
  return std::ranges::min(leaders, {}, rank) - contenders.data();
}

bool passesLimit(const PoolLoad& load, int64_t gpus) {
  return load.limit && load.running + load.pending + gpus > *load.limit;
}

bool hasRoom(const PoolLoad& load, int64_t gpus, Room room) {
  if (passesLimit(load, gpus)) return false;
  const int64_t pending = load.pending + gpus;
  if (room == Room::FreeGpus) return load.running + pending <= load.capacity - load.unavailable;
  return pending <= load.capacity && load.running + pending <= 2 * load.capacity;
}

}  // namespace sweepd
