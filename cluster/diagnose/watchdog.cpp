#include "cluster/diagnose/watchdog.hpp"

namespace sweepd {

std::optional<Watchdog::Alarm> Watchdog::observe(SteadyTime now, const Activity& activity) {
  if (!lastSteps_) {
    sampledCpuTime_ = activity.cpuTime;
  } else if (activity.steps != *lastSteps_) {
    movedAt_ = now;
  }
  lastSteps_ = activity.steps;
  if (now - sampledAt_ >= stall_ / 3) sampleCpu(now, activity.cpuTime);

  if (quietFor(now) > kBusyStalls * stall_ || idleFor(now) > stall_) return Alarm::Stalled;
  if (!limit_) return std::nullopt;
  followLoad(now, activity);
  if (projectedLoadTime_ > *limit_) return Alarm::LoadTooSlow;
  if (now - startedAt_ > *limit_) return Alarm::OverLimit;
  return std::nullopt;
}

void Watchdog::sampleCpu(SteadyTime now, Duration cpuTime) {
  // That is more than answering probes takes, and less than a compiler gets on a crowded node.
  const bool usedTenthOfCore = (cpuTime - sampledCpuTime_) * 10 >= now - sampledAt_;
  if (usedTenthOfCore) busyAt_ = now;
  sampledAt_ = now;
  sampledCpuTime_ = cpuTime;
}

void Watchdog::followLoad(SteadyTime now, const Activity& activity) {
  const bool hasBar = activity.toLoad != 0;
  const bool barStartedAgain = !bar_.empty() && activity.loaded < bar_.back().loaded;
  if (!hasBar || barStartedAgain) {
    bar_.clear();
    projectedLoadTime_ = {};
  }
  const bool barStoodStill = !bar_.empty() && activity.loaded == bar_.back().loaded;
  if (!hasBar || barStoodStill) return;
  bar_.push_back({now, activity.loaded});

  // The first shard often pays for a cold cache, so three steps are awaited and the best of the
  // recent rates counts.
  constexpr size_t kSteps = 3;
  if (bar_.size() <= kSteps) return;
  const auto paceSince = [this](const BarSample& from) {
    return Seconds(bar_.back().at - from.at) / (bar_.back().loaded - from.loaded);
  };
  const Seconds bestPace = std::min(paceSince(bar_.front()), paceSince(bar_[bar_.size() - kSteps]));
  constexpr Seconds kLongestProjection{1e12};
  const Seconds remaining =
      std::min<Seconds>(bestPace * (activity.toLoad - activity.loaded), kLongestProjection);
  projectedLoadTime_ = now - startedAt_ + std::chrono::duration_cast<Duration>(remaining);
}

}  // namespace sweepd
