#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

/// Types only: nothing here reads a clock.
namespace sweepd {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
/// A time of day, which may jump. It is what records and files hold.
using Time = std::chrono::sys_time<Duration>;
/// A time on one process's clock, which never jumps. It is for deadlines.
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using Seconds = std::chrono::duration<double>;
using Days = std::chrono::days;

inline double inSeconds(Seconds duration) { return duration.count(); }

/// Zero where the two clocks disagree so much that `to` comes first.
inline Duration elapsed(Time from, Time to) { return to > from ? to - from : Duration::zero(); }

/// Reads `250ms`, `5s`, `10m`, `2h`, `7d` or a sum such as `1h30m`.
std::optional<Duration> parseDuration(std::string_view text);
std::string describeDuration(Duration duration);
/// RFC 3339 in UTC, with milliseconds.
std::string describeTime(Time time);
/// Reads RFC 3339, or a date alone, which is its midnight in UTC.
std::optional<Time> parseTime(const std::string& text);

inline double inHours(Seconds duration) { return duration / 1h; }

}  // namespace sweepd
