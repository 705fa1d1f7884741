#include "cluster/agent/worker/task_lines.hpp"

#include <fmt/format.h>

namespace sweepd::agent {
namespace {

constexpr size_t kBytesPerLine = 900;
constexpr char kGoesOn = '+';
constexpr char kEnds = '.';

bool showsFailure(const WorkReport& report) { return report.ended || report.log.showsFatalError; }

/// The other tasks of a failed one end soon after it, and complain of NCCL or of nothing.
bool namesOwnCause(const WorkReport& report) {
  const LogReport& log = report.log;
  return log.namesCause && log.finding && log.finding->cause != Cause::CollectiveError;
}

}  // namespace

std::string taskLines(int64_t task, const WorkReport& report) {
  const std::string text = dump(report);
  std::string lines;
  for (size_t at = 0; at < text.size(); at += kBytesPerLine) {
    const char mark = at + kBytesPerLine < text.size() ? kGoesOn : kEnds;
    lines += fmt::format("{} {}{}\n", task, mark, text.substr(at, kBytesPerLine));
  }
  return lines;
}

void TaskReports::takeLine(const std::string& line) {
  const size_t space = line.find(' ');
  const auto task = parseInteger(line.substr(0, space));
  if (!task || space == std::string::npos || space + 1 == line.size()) return;
  const char mark = line[space + 1];
  if (mark != kGoesOn && mark != kEnds) return;
  std::string& text = unfinished_[*task];
  text += line.substr(space + 2);
  if (mark == kGoesOn) return;
  if (auto report = wire::parse<WorkReport>(std::exchange(text, ""))) {
    takeReport(*task, std::move(*report));
  }
}

void TaskReports::takeReport(int64_t task, WorkReport report) {
  if (showsFailure(report)) {
    const WorkReport* first = failedFirst_ ? &reports_.at(*failedFirst_) : nullptr;
    // A task may log a fatal line and go on, so one that has ended says more.
    const auto weightOf = [](const WorkReport& any) {
      return std::pair(any.ended, namesOwnCause(any));
    };
    if (first == nullptr || weightOf(report) > weightOf(*first)) failedFirst_ = task;
  }
  reports_[task] = std::move(report);
}

WorkReport TaskReports::merged() const {
  const auto first = reports_.find(0);
  WorkReport merged = first == reports_.end() ? WorkReport{} : first->second;
  if (failedFirst_) {
    const WorkReport& failed = reports_.at(*failedFirst_);
    merged.log = failed.log;
    merged.ended = failed.ended;
    merged.exitCode = failed.exitCode;
  }
  for (const auto& [task, report] : reports_) {
    if (task == 0) continue;
    merged.activity.steps += report.activity.steps;
    merged.activity.cpuTime += report.activity.cpuTime;
  }
  return merged;
}

}  // namespace sweepd::agent
