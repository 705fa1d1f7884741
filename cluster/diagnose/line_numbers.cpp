#include "cluster/diagnose/line_numbers.hpp"

#include <array>
#include <cctype>
#include <charconv>

#include "recipes/base/text.hpp"

namespace sweepd {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

std::optional<double> numberAtStart(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) == 0) return std::nullopt;
  double value = 0;
  std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  return value;
}

double numberEndingAt(std::string_view line, size_t end) {
  if (end == kNowhere || end == 0) return 0;
  const size_t start = line.find_last_not_of("0123456789.", end - 1) + 1;
  return numberAtStart(line.substr(start, end - start)).value_or(0);
}

/// The sum over clauses such as "Process 123 has 40.2 GiB".
double gibHeldByProcesses(std::string_view line) {
  constexpr std::string_view kMarker = "process ";
  constexpr size_t kClauseLength = 32;
  double held = 0;
  for (size_t at = line.find(kMarker); at != kNowhere; at = line.find(kMarker, at + 1)) {
    const std::string_view clause = line.substr(at + kMarker.size(), kClauseLength);
    const bool namesPid = numberAtStart(clause).has_value();
    if (namesPid && mentions(clause, " gib")) held += numberAfter(clause, " has ").value_or(0);
  }
  return held;
}

}  // namespace

std::optional<double> numberAfter(std::string_view line, std::string_view marker) {
  for (size_t at = line.find(marker); at != kNowhere; at = line.find(marker, at + 1)) {
    if (const auto value = numberAtStart(line.substr(at + marker.size()))) return value;
  }
  return std::nullopt;
}

bool showsNearlyAllMemoryFree(std::string_view line) {
  constexpr double kNearlyAll = 0.92;
  const size_t unit = line.find(" gib)");
  if (unit == kNowhere) return false;
  const double free = numberEndingAt(line, line.rfind('/', unit));
  const double total = numberEndingAt(line, unit);
  return free > kNearlyAll * total;
}

bool showsStrangerOnDevice(std::string_view line) {
  constexpr double kLargeShare = 0.3;
  double held = gibHeldByProcesses(line);
  // In a container one "Process N" may be the engine itself.
  if (!mentions(line, "this process has")) {
    held -= numberAfter(line, "allocated memory ").value_or(0);
  }
  // Older releases of PyTorch misspell the word.
  const double misspeltTotal = numberAfter(line, "capacty of ").value_or(0);
  const double total = numberAfter(line, "capacity of ").value_or(misspeltTotal);
  return total > 0 && held > kLargeShare * total;
}

bool showsHardwareXid(std::string_view line) {
  constexpr auto kHardwareXids = std::to_array<double>(
      {48, 62, 64, 74, 79, 95, 119, 120, 140, 143, 144, 145, 146, 147, 148, 149, 150, 154});
  const double afterDevice = numberAfter(line, "): ").value_or(0);
  return contains(kHardwareXids, numberAfter(line, "xid ").value_or(afterDevice));
}

double secondsPerItem(std::string_view line) { return numberEndingAt(line, line.find("s/it")); }

}  // namespace sweepd
