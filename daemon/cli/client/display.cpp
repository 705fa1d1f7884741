#include "daemon/cli/client/display.hpp"

#include <unistd.h>

#include <iostream>
#include <thread>

#include "cluster/process/clock.hpp"
#include "daemon/cli/common/output.hpp"
#include "recipes/base/failure.hpp"

namespace sweepd::cli {
namespace {

constexpr Duration kProgressInterval = 250ms;
constexpr size_t kMaxShownReasonBytes = 160;

std::string progressOf(const Json& sweep) {
  Strings parts;
  for (const auto& [state, count] : field(sweep, "counts").items()) {
    if (count > 0) parts.push_back(textOf(count) + " " + state);
  }
  return fmt::format("sweep {} {}: {} of {}", textOf(sweep, "id"), textOf(sweep, "state"),
                     join(parts, ", "), textOf(sweep, "total"));
}

/// One line that a terminal rewrites, and a file gets again at each change.
class ProgressLine {
 public:
  void show(const std::string& text) {
    if (text == shown_) return;
    shown_ = text;
    std::cerr << (isTerminal_ ? kErase + text : text + "\n");
  }

  void clear() const {
    if (isTerminal_) std::cerr << kErase;
  }

 private:
  static constexpr auto kErase = "\r\033[K";

  bool isTerminal_ = isatty(STDERR_FILENO) == 1;
  std::string shown_;
};

Strings pointRow(const Json& point) {
  const Json& attempts = field(point, "attempts");
  return {cellOf(point, "id"),
          cellOf(point, "key"),
          cellOf(point, "kind"),
          topologyCell(point),
          cellOf(point, "conc"),
          cellOf(point, "state"),
          attempts.empty() ? "-" : cellOf(attempts.back(), "id"),
          std::string(truncateUtf8(textOf(point, "reason"), kMaxShownReasonBytes))};
}

std::string decidingLineIn(const Json& point) {
  const Json& attempts = field(point, "attempts");
  const std::string line = attempts.empty() ? "" : textOf(attempts.back(), "line");
  return line.empty() ? textOf(point, "reason") : line;
}

/// Each cause and line once, with what to try next.
void printFailureGroups(const Json& points) {
  constexpr size_t kMostListed = 20;
  std::map<std::pair<std::string, std::string>, std::vector<const Json*>> groups;
  for (const auto& point : points) {
    if (textOf(point, "state") == nameOf(PointState::Failed)) {
      groups[{textOf(point, "cause"), signatureOf(decidingLineIn(point))}].push_back(&point);
    }
  }
  for (const auto& [key, group] : groups) {
    Strings ids;
    for (size_t i = 0; i < std::min(group.size(), kMostListed); ++i) {
      ids.push_back(textOf(*group[i], "id"));
    }
    if (group.size() > kMostListed) ids.emplace_back("...");
    printLine("");
    printLine(fmt::format("{} in {} {}: {}", key.first, group.size(),
                          group.size() == 1 ? "point" : "points", join(ids, ", ")));
    printLine("  " + decidingLineIn(*group.front()));
    printLine("  " + textOf(*group.front(), "advice"));
  }
}

std::string notesOn(const Json& result) {
  Strings notes;
  if (isTrue(result, "simulated")) notes.emplace_back("simulated");
  if (const Json& source = field(result, "reused_from"); !source.is_null()) {
    notes.push_back(
        fmt::format("from sweep {}, {}", textOf(source, "sweep_id"), textOf(source, "match")));
  }
  if (const Json& repeats = field(result, "repeats"); !repeats.is_null()) {
    notes.push_back(fmt::format("median of {}, spread {:.1f}%", textOf(repeats, "count"),
                                numberOf(repeats, "spread").value_or(0) * 100));
  }
  if (const Json& repeat = field(result, "repeat"); !repeat.is_null()) {
    notes.push_back(fmt::format("attempt {} on {}", textOf(repeat, "attempt_id"),
                                join(repeat.value("nodes", Strings()), " ")));
  }
  if (const auto joules = numberOf(result, "joules_per_output_token"))
    notes.push_back(fmt::format("{:.3g} J per output token", *joules));
  for (const auto& doubt : field(result, "doubts")) notes.push_back("doubtful: " + textOf(doubt));
  return join(notes, ", ");
}

}  // namespace

int64_t pointsIn(const Json& sweep, PointState state) {
  return integerOf(field(sweep, "counts"), nameOf(state));
}

bool hasSucceeded(const Json& sweep) {
  return textOf(sweep, "state") == nameOf(SweepState::Succeeded);
}

Json awaitSweep(const Client& client, int64_t sweep, Duration patience) {
  ProgressLine line;
  SteadyTime answeredAt = steadyClock();
  while (true) {
    try {
      Json current = client.get(sweepPath(sweep));
      answeredAt = steadyClock();
      if (!field(current, "ended_at").is_null()) {
        line.clear();
        return current;
      }
      line.show(progressOf(current));
    } catch (const Unavailable&) {
      if (steadyClock() - answeredAt >= patience) throw;
      line.show("waiting for the daemon");
    }
    std::this_thread::sleep_for(kProgressInterval);
  }
}

void printSweep(const Client& client, const Json& sweep, ShownPoints shown) {
  std::string headline = progressOf(sweep);
  if (isTrue(sweep, "simulated")) headline += " (simulated)";
  if (const auto successor = unlessEmpty(textOf(sweep, "superseded_by"))) {
    headline += "; superseded by sweep " + *successor;
  }
  const std::string reason = textOf(sweep, "reason");
  const bool saysWhyCancelled = textOf(sweep, "state") == nameOf(SweepState::Cancelled) &&
                                !field(sweep, "max_gpu_hours").is_null();
  printLine(saysWhyCancelled ? headline + "; " + reason : headline);
  if (shown == ShownPoints::Failed && pointsIn(sweep, PointState::Failed) == 0) return;

  Table rows{{"POINT", "KEY", "KIND", "TOPOLOGY", "CONC", "STATE", "ATTEMPT", "REASON"}};
  const std::string path = sweepPath(integerOf(sweep, "id")) + "/points";
  const Json points = client.getAll(path, shown == ShownPoints::Failed ? "state=failed" : "");
  for (const auto& point : points) rows.push_back(pointRow(point));
  printTable(rows);
  printFailureGroups(points);
  for (const auto& point : points) {
    for (const auto& attempt : field(point, "attempts")) {
      if (isTrue(attempt, "held")) printLine(describeHold(point, attempt));
    }
  }
}

void printNextStep(const Client& client, const Json& sweep) {
  if (textOf(sweep, "state") != nameOf(SweepState::Failed)) return;
  const int64_t id = integerOf(sweep, "id");
  const Json page = client.get(sweepPath(id) + "/points?state=failed");
  std::string next = fmt::format("sweepd retry {}", id);
  for (const auto& point : field(page, "items")) {
    // The same recipe would fail again.
    if (textOf(point, "blame") != nameOf(Blame::Recipe)) continue;
    next = "sweepd why " + textOf(point, "id");
    break;
  }
  printLine("");
  printLine("next: " + next);
}

void printResults(const Client& client, int64_t sweep, PointKind kind, const std::string& repeats) {
  const bool isEval = kind == PointKind::Eval;
  Table rows{{"KEY", "SKU", "TOPOLOGY", "CONC", isEval ? "TASK" : "TOK/S/GPU",
              isEval ? "SCORE" : "TOK/S/USER", "NOTE"}};
  for (const auto& result : client.get(sweepPath(sweep) + "/results?annotate=true&kind=" +
                                       nameOf(kind) + "&repeats=" + repeats)) {
    const Json& ours = field(result, "sweepd");
    Strings row{textOf(ours, "key"), textOf(ours, "sku"), topologyCell(ours),
                textOf(result, "conc")};
    if (isEval) {
      append(row, {textOf(result, "task"), decimal(field(result, "score"), 4)});
    } else {
      append(row, {decimal(field(ours, "throughput_per_gpu"), 1),
                   decimal(field(ours, "interactivity"), 1)});
    }
    row.push_back(notesOn(result));
    rows.push_back(std::move(row));
  }
  printTable(rows);
}

void printPlanned(const Json& points) {
  Json shown = points;
  for (auto& point : shown) point["topology"] = topologyCell(point);
  printItems(shown, {"key", "kind", "sku", "topology", "conc", "gpus", "nodes"});
  int64_t gpus = 0;
  for (const auto& point : points) gpus += integerOf(point, "gpus");
  printLine(fmt::format("{} points, {} GPUs in total", points.size(), gpus));
}

void printEstimate(const Json& estimate) {
  Strings parts;
  if (const auto hours = numberOf(estimate, "gpu_hours"))
    parts.push_back(fmt::format("{:.2f} GPU-hours", *hours));
  if (const auto start = unlessEmpty(textOf(estimate, "start_at")))
    parts.push_back("start " + *start);
  if (const auto end = unlessEmpty(textOf(estimate, "finish_at"))) parts.push_back("end " + *end);
  if (const int64_t unknown = integerOf(estimate, "points_without_history"); unknown > 0) {
    parts.push_back(
        fmt::format("no history for {} {}", unknown, unknown == 1 ? "point" : "points"));
  }
  if (!parts.empty()) printLine("estimate: " + join(parts, ", "));
}

std::string describeHold(const Json& point, const Json& attempt) {
  return fmt::format("attempt {} keeps its allocation until {}; enter it with `sweepd shell {}`",
                     textOf(attempt, "id"), textOf(attempt, "held_until"), textOf(point, "id"));
}

std::string topologyCell(const Json& item) {
  return std::string(trim(textOf(item, "topology") + " " + textOf(item, "variant")));
}

std::string signedPercent(double share) {
  return fmt::format("{}{:.1f}%", share > 0 ? "+" : "", share * 100);
}

std::string intervalCell(const Json& interval) {
  if (interval.is_null()) return "-";
  return signedPercent(numberOf(interval, "low").value_or(0)) + " to " +
         signedPercent(numberOf(interval, "high").value_or(0));
}

}  // namespace sweepd::cli
