#include "cluster/diagnose/advance.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

namespace sweepd {
namespace {

constexpr size_t kRememberedLines = 20'000;
constexpr std::string_view kDigits = "0123456789";

bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// `run` holds digits and the punctuation of dates and times.
bool isTimestamp(std::string_view run, std::string_view before) {
  const size_t colon = run.find(':');
  if (colon != std::string_view::npos && colon + 2 < run.size() && isDigit(run[colon + 2]) &&
      std::ranges::count(run, '.') < 3) {
    return true;
  }
  if (std::ranges::count(run, '-') >= 2 || std::ranges::count(run, '/') >= 2) return true;
  const size_t whole = std::min(run.find_first_not_of(kDigits), run.size());
  if ((whole == 10 || whole == 13 || whole == 19) &&
      (run.starts_with("17") || run.starts_with("18") || run.starts_with("19"))) {
    return true;
  }
  // Seconds since the start, as in "[  12.3] ..." or "12.345 ...", and not a leading "10.5%".
  return whole < run.size() && run[whole] == '.' &&
         (before == "[" || (before.empty() && run.size() - whole > 3));
}

/// The `105` and `163` of "64% Completed | 105/163", else the percentage and 100.
std::optional<std::pair<int64_t, int64_t>> barOf(std::string_view line) {
  const size_t percent = line.find('%');
  if (percent == std::string_view::npos) return std::nullopt;
  const auto before = [&](size_t end) {
    int64_t value = -1;
    if (end > 0) {
      std::from_chars(line.data() + (line.find_last_not_of(kDigits, end - 1) + 1),
                      line.data() + end, value);
    }
    return value;
  };
  const size_t slash = line.find('/', percent);
  int64_t total = 0;
  if (slash != std::string_view::npos) std::from_chars(line.data() + slash + 1, line.end(), total);
  if (total > 0 && before(slash) >= 0) return std::pair(before(slash), total);
  return before(percent) >= 0 ? std::optional(std::pair<int64_t, int64_t>(before(percent), 100))
                              : std::nullopt;
}

}  // namespace

std::string withoutTimes(std::string_view line) {
  // tqdm redraws "[00:12<01:40, 1.2it/s]" although nothing has moved.
  const size_t bracket = line.rfind('[');
  if (bracket != std::string_view::npos && bracket > 0 &&
      line.find('<', bracket) != std::string_view::npos &&
      line.find("it", bracket) != std::string_view::npos) {
    line = line.substr(0, bracket);
  }
  std::string kept;
  for (size_t at = 0; at < line.size();) {
    if (!isDigit(line[at])) {
      if (line[at] != ' ') kept += line[at];
      ++at;
      continue;
    }
    const size_t end = std::min(line.find_first_not_of("0123456789:.,-/+T", at), line.size());
    if (const std::string_view run = line.substr(at, end - at); !isTimestamp(run, kept)) {
      kept += run;
    }
    at = end;
  }
  return kept;
}

void LogAdvance::readBar(std::string_view line) {
  const auto bar = barOf(line);
  done_ = bar ? bar->first : done_;
  total_ = bar ? bar->second : total_;
}

void LogAdvance::feed(std::string_view line, const LineFacts& facts) {
  if (facts.waiting) return;
  if (!facts.phase.empty()) {
    knownEngine_ = knownEngine_ || (facts.phase != "import" && facts.phase != "download");
    serving_ = facts.phase == "serving" || facts.phase == "ready";
    if (facts.phase == "weights") {
      readBar(line);
    } else {
      total_ = 0;
    }
  }
  std::string essence = withoutTimes(line);
  // A known engine shows its start-up in phases and bars; any other line that only counts up is
  // waiting.
  if (knownEngine_ && !serving_ && facts.phase.empty() && !barOf(line) &&
      foldCase(line).find("wait") != std::string::npos) {
    std::erase_if(essence, isDigit);
  }
  const size_t hash = std::hash<std::string>()(essence);
  const bool isNew = seen_.insert(hash).second && !seenBefore_.contains(hash);
  // A server in a steady state may log the same batch again and again, and each is work done.
  if (isNew || facts.phase == "serving") ++steps_;
  if (facts.phase == "serving") ++batches_;
  if (seen_.size() >= kRememberedLines) seenBefore_ = std::exchange(seen_, {});
}

}  // namespace sweepd
