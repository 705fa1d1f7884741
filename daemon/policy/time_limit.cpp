#include "daemon/policy/time_limit.hpp"

namespace sweepd {
namespace {

/// A job that passes its limit wastes all its time, so the limit is generous.
constexpr int64_t kTimeFactor = 2;
constexpr Duration kTimeMargin = 15min;

}  // namespace

std::optional<Duration> timeLimitByHistory(const std::vector<Point>& points,
                                           const std::vector<std::optional<RunTime>>& runTimes) {
  const auto isDoubtful = [](const Point& point) {
    return point.status.needsFullTime || !point.status.history.empty();
  };
  if (std::ranges::any_of(points, isDoubtful)) return std::nullopt;

  Duration longest{};
  Duration sharedStartup{};
  for (const auto& time : runTimes) {
    if (!time || !time->longest) return std::nullopt;
    longest += *time->longest;
    // Its earlier runs may have split the start-up among more points.
    if (points.front().spec.plan.sharesServer) sharedStartup = time->startup;
  }
  return std::chrono::ceil<std::chrono::minutes>(kTimeFactor * (longest + sharedStartup) +
                                                 kTimeMargin);
}

}  // namespace sweepd
