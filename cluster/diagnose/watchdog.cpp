#include "cluster/diagnose/watchdog.hpp"

namespace sweepd {

void Watchdog::followLoad(int64_t now, const Activity& activity) {
  if (activity.toLoad == 0 || (!bar_.empty() && activity.loaded < bar_.back().loaded)) {
    bar_.clear();
    projectedMs_ = 0;
  }
  if (activity.toLoad == 0 || (!bar_.empty() && activity.loaded == bar_.back().loaded)) return;
  bar_.push_back({now, activity.loaded});
  // The first shard often pays for a cold cache, so three steps are awaited and the best of the
  // recent rates counts.
  constexpr size_t kSteps = 3;
  if (bar_.size() <= kSteps) return;
  const auto pace = [](const BarSample& from, const BarSample& to) {
    return static_cast<double>(to.at - from.at) / static_cast<double>(to.loaded - from.loaded);
  };
  const double best =
      std::min(pace(bar_.front(), bar_.back()), pace(bar_[bar_.size() - kSteps], bar_.back()));
  projectedMs_ = now - started_ +
                 static_cast<int64_t>(
                     std::min(best * static_cast<double>(activity.toLoad - activity.loaded), 1e15));
}

Watchdog::Alarm Watchdog::observe(int64_t now, const Activity& activity) {
  if (!last_) sampledCpuMs_ = activity.cpuMs;
  if (last_ && activity.steps != last_->steps) movedAt_ = now;
  last_ = activity;
  if (now - sampledAt_ >= stallMs_ / 3) {
    // A tenth of a core: more than answering probes takes, less than a compiler gets on a crowded
    // node.
    if ((activity.cpuMs - sampledCpuMs_) * 10 >= now - sampledAt_) busyAt_ = now;
    sampledAt_ = now;
    sampledCpuMs_ = activity.cpuMs;
  }
  if (quietFor(now) > kBusyStalls * stallMs_ || idleFor(now) > stallMs_) return Alarm::Stalled;
  if (limitMs_ == 0) return Alarm::None;
  followLoad(now, activity);
  if (projectedMs_ > limitMs_) return Alarm::LoadTooSlow;
  return now - started_ > limitMs_ ? Alarm::OverLimit : Alarm::None;
}

}  // namespace sweepd
