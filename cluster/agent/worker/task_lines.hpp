#pragma once

#include "cluster/agent/worker/messages.hpp"

/// Each task of an MPI program is a worker, and srun mixes their reports in one stream.
namespace sweepd::agent {

/// A report as lines that each name the task, and are too short for srun to cut.
std::string taskLines(int64_t task, const WorkReport& report);

/// Puts the tasks' reports together again, and lets them speak as one worker.
class TaskReports {
 public:
  /// Ignores a line that is no task's.
  void takeLine(const std::string& line);
  [[nodiscard]] bool hasAny() const { return !reports_.empty(); }
  /// The task that failed first, or else the first, whose program listens.
  [[nodiscard]] int64_t speaker() const { return failedFirst_.value_or(0); }
  /// The speaker's, with the activity of all.
  [[nodiscard]] WorkReport merged() const;

 private:
  void takeReport(int64_t task, WorkReport report);

  std::map<int64_t, std::string> unfinished_;
  std::map<int64_t, WorkReport> reports_;
  std::optional<int64_t> failedFirst_;
};

}  // namespace sweepd::agent
