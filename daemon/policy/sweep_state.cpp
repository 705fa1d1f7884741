#include "daemon/policy/sweep_state.hpp"

#include "recipes/base/format.hpp"
#include "recipes/base/text.hpp"

namespace sweepd {

SweepVerdict judgeSweep(SweepState current, const PointCounts& counts) {
  if (counts.dispatched() > 0) return {SweepState::Running};
  if (counts.of(PointState::Queued) > 0) return {current};

  Strings shortfalls;
  for (const auto state : {PointState::Failed, PointState::Skipped, PointState::Cancelled}) {
    if (counts.of(state) > 0) shortfalls.push_back(fmt::format("{} {}", counts.of(state), state));
  }
  if (shortfalls.empty()) return {SweepState::Succeeded};
  const bool anyFailed = counts.of(PointState::Failed) + counts.of(PointState::Skipped) > 0;
  return {anyFailed ? SweepState::Failed : SweepState::Cancelled, join(shortfalls, ", ")};
}

}  // namespace sweepd
