#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "recipes/base/wire.hpp"

namespace sweepd {

/// Counters that only matter by whether they move.
struct Activity {
  int64_t steps = 0;  ///< log lines that were progress, tokens served, bytes answered
  Duration cpuTime{};
  int64_t loaded = 0;  ///< the weight-loading bar; `toLoad` is 0 without one
  int64_t toLoad = 0;

  static void fields(auto& self, auto&& field) {
    field("steps", self.steps);
    field("cpuMs", self.cpuTime);
    field("loaded", self.loaded);
    field("toLoad", self.toLoad);
  }
};

/// Decides from time and activity alone when to give up.
class Watchdog {
 public:
  /// Silent work that burns CPU may be a compiler or a spin-wait. It gets this many stalls.
  static constexpr int kBusyStalls = 4;

  enum class Alarm { Stalled, OverLimit, LoadTooSlow };

  /// Measurement has no `limit`.
  Watchdog(SteadyTime now, Duration stall, std::optional<Duration> limit)
      : startedAt_(now),
        stall_(stall),
        limit_(limit),
        movedAt_(now),
        busyAt_(now),
        sampledAt_(now) {}

  std::optional<Alarm> observe(SteadyTime now, const Activity& activity);
  /// The silence so far does not count.
  void excuseSilence(SteadyTime now) { movedAt_ = now; }

  [[nodiscard]] Duration quietFor(SteadyTime now) const { return now - movedAt_; }
  /// Quiet, and burning no CPU either.
  [[nodiscard]] Duration idleFor(SteadyTime now) const { return now - std::max(movedAt_, busyAt_); }
  /// When the load would end at its best rate so far, counted from the start.
  [[nodiscard]] Duration projectedLoadTime() const { return projectedLoadTime_; }

 private:
  struct BarSample {
    SteadyTime at;
    int64_t loaded = 0;
  };

  void sampleCpu(SteadyTime now, Duration cpuTime);
  void followLoad(SteadyTime now, const Activity& activity);

  SteadyTime startedAt_;
  Duration stall_;
  std::optional<Duration> limit_;
  SteadyTime movedAt_;
  SteadyTime busyAt_;
  SteadyTime sampledAt_;
  Duration sampledCpuTime_{};
  std::optional<int64_t> lastSteps_;
  std::vector<BarSample> bar_;
  Duration projectedLoadTime_{};
};

}  // namespace sweepd
