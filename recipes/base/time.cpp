#include "recipes/base/time.hpp"

#include <charconv>
#include <ctime>
#include <map>

#include "recipes/base/format.hpp"

namespace sweepd {

std::optional<Duration> parseDuration(std::string_view text) {
  static const std::map<std::string_view, Duration> units{
      {"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", Days(1)}};
  constexpr double kMostMilliseconds = 1e13;
  if (text.empty()) return std::nullopt;
  double milliseconds = 0;
  while (!text.empty()) {
    double count = 0;
    const auto [end, error] =
        std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
    if (error != std::errc() || !(count >= 0)) return std::nullopt;
    text.remove_prefix(end - text.begin());
    const auto unit = units.find(text.substr(0, text.find_first_of("0123456789")));
    if (unit == units.end()) return std::nullopt;
    milliseconds += count * static_cast<double>(unit->second.count());
    text.remove_prefix(unit->first.size());
  }
  if (milliseconds > kMostMilliseconds) return std::nullopt;
  return Duration(static_cast<int64_t>(milliseconds));
}

std::string describeDuration(Duration duration) {
  if (duration < 1s) return fmt::format("{}ms", duration.count());
  if (duration < 2min) return fmt::format("{}s", duration / 1s);
  if (duration < 2h) return fmt::format("{}m", duration / 1min);
  const int64_t minutes = duration % 1h / 1min;
  if (minutes == 0) return fmt::format("{}h", duration / 1h);
  return fmt::format("{}h{}m", duration / 1h, minutes);
}

std::string describeTime(Time time) {
  const auto day = std::chrono::floor<Days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::optional<Time> parseTime(const std::string& text) {
  std::tm parts{};
  const bool isDate = text.find('T') == std::string::npos;
  const char* rest = strptime(text.c_str(), isDate ? "%Y-%m-%d" : "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  Seconds fraction{};
  if (!isDate && *rest == '.') {
    char* end = nullptr;
    fraction = Seconds(std::strtod(rest, &end));
    rest = end;
  }
  if (!isDate) rest = strptime(rest, "%z", &parts);
  if (rest == nullptr || *rest != '\0') return std::nullopt;

  const std::chrono::seconds offset(parts.tm_gmtoff);
  const int day = parts.tm_mday;
  const std::chrono::seconds sinceEpoch(timegm(&parts));
  // It has carried a 31 February into March.
  if (parts.tm_mday != day) return std::nullopt;
  return Time(sinceEpoch - offset) + std::chrono::round<Duration>(fraction);
}

}  // namespace sweepd
