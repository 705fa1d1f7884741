#include "cluster/diagnose/advance.hpp"

#include <algorithm>
#include <utility>

#include "recipes/base/phases.hpp"

namespace sweepd {
namespace {

constexpr size_t kRememberedLines = 20'000;
constexpr std::string_view kDigits = "0123456789";

bool isDigit(char c) { return c >= '0' && c <= '9'; }

bool isClockTime(std::string_view run) {
  const size_t colon = run.find(':');
  const bool hasMinutes =
      colon != std::string_view::npos && colon + 2 < run.size() && isDigit(run[colon + 2]);
  const bool isAddress = std::ranges::count(run, '.') >= 3;
  return hasMinutes && !isAddress;
}

bool isDate(std::string_view run) {
  return std::ranges::count(run, '-') >= 2 || std::ranges::count(run, '/') >= 2;
}

size_t leadingDigits(std::string_view run) {
  return std::min(run.find_first_not_of(kDigits), run.size());
}

/// Seconds, milliseconds or nanoseconds since 1970, for the years 2023 to 2033.
bool isEpochStamp(std::string_view run) {
  const size_t digits = leadingDigits(run);
  const bool hasLengthOfStamp = digits == 10 || digits == 13 || digits == 19;
  return hasLengthOfStamp && run[0] == '1' && run[1] >= '7';
}

/// Seconds since the start, as in "[  12.3] ..." or "12.345 ...", and not a leading "10.5%".
bool isUptime(std::string_view run, std::string_view textBefore) {
  const size_t digits = leadingDigits(run);
  if (digits == run.size() || run[digits] != '.') return false;
  const bool hasMilliseconds = run.size() - digits > 3;
  return textBefore == "[" || (textBefore.empty() && hasMilliseconds);
}

std::optional<int64_t> integerEndingAt(std::string_view line, size_t end) {
  if (end == 0) return std::nullopt;
  const size_t start = line.find_last_not_of(kDigits, end - 1) + 1;
  return parseInteger(line.substr(start, end - start));
}

/// The `105` and `163` of "64% Completed | 105/163", else the percentage and 100.
std::optional<Bar> barOf(std::string_view line) {
  const size_t percentSign = line.find('%');
  if (percentSign == std::string_view::npos) return std::nullopt;
  const size_t slash = line.find('/', percentSign);
  if (slash != std::string_view::npos) {
    const auto done = integerEndingAt(line, slash);
    const int64_t total = leadingInteger(line.substr(slash + 1));
    if (done && total > 0) return Bar{*done, total};
  }
  const auto percent = integerEndingAt(line, percentSign);
  return percent ? std::optional(Bar{*percent, 100}) : std::nullopt;
}

/// tqdm redraws "[00:12<01:40, 1.2it/s]" although nothing has moved.
std::string_view withoutBarTiming(std::string_view line) {
  const size_t bracket = line.rfind('[');
  if (bracket == std::string_view::npos || bracket == 0) return line;
  const std::string_view ending = line.substr(bracket);
  return mentions(ending, "<") && mentions(ending, "it") ? line.substr(0, bracket) : line;
}

}  // namespace

std::string withoutTimes(std::string_view line) {
  line = withoutBarTiming(line);
  std::string kept;
  for (size_t at = 0; at < line.size();) {
    if (!isDigit(line[at])) {
      if (line[at] != ' ') kept += line[at];
      ++at;
      continue;
    }
    const size_t end = std::min(line.find_first_not_of("0123456789:.,-/+T", at), line.size());
    const std::string_view run = line.substr(at, end - at);
    const bool isTime = isClockTime(run) || isDate(run) || isEpochStamp(run) || isUptime(run, kept);
    if (!isTime) kept += run;
    at = end;
  }
  return kept;
}

void LogAdvance::feed(std::string_view line, const LineFacts& facts) {
  if (facts.waiting) return;
  if (facts.phase) followPhase(*facts.phase, line);

  std::string content = withoutTimes(line);
  // A known engine shows its start-up in phases and bars; any other line that only counts up is
  // waiting.
  const bool isUnexplainedStartup = isKnownEngine_ && !serverIsUp_ && !facts.phase && !barOf(line);
  if (isUnexplainedStartup && mentions(lowercase(line), "wait")) std::erase_if(content, isDigit);

  const bool isNew = remember(content);
  // A server in a steady state may log the same batch again and again, and each is work done.
  const bool isBatch = facts.phase == phases::kServing;
  if (isNew || isBatch) ++steps_;
  if (isBatch) ++batches_;
}

void LogAdvance::followPhase(std::string_view phase, std::string_view line) {
  if (phase != phases::kImport && phase != phases::kDownload) isKnownEngine_ = true;
  serverIsUp_ = phases::showsServerIsUp(phase);
  if (phase == phases::kWeights) {
    weightsBar_ = barOf(line).value_or(weightsBar_);
  } else {
    weightsBar_.total = 0;
  }
}

bool LogAdvance::remember(const std::string& line) {
  const size_t hash = std::hash<std::string>()(line);
  const bool isNew = recentLines_.insert(hash).second && !olderLines_.contains(hash);
  if (recentLines_.size() >= kRememberedLines) olderLines_ = std::exchange(recentLines_, {});
  return isNew;
}

}  // namespace sweepd
