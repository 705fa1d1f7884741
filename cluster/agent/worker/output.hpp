#pragma once

#include <deque>

#include "cluster/agent/worker/bounded_log.hpp"
#include "cluster/agent/worker/messages.hpp"
#include "cluster/agent/worker/redactor.hpp"
#include "cluster/diagnose/advance.hpp"
#include "cluster/diagnose/diagnosis.hpp"
#include "cluster/diagnose/line_splitter.hpp"

namespace sweepd::agent {

/// All that one command writes, to its own output and to its log files: redacted, copied into the
/// job's log and read for phases, progress and failures.
class CommandOutput {
 public:
  CommandOutput(const WorkOrder& order, const PatternSource& patterns);

  void feed(std::string_view bytes);
  /// Reads what the files that match `globs` have gained.
  void follow(const Strings& globs);
  void finish();
  /// A line of the agent's own, which is not diagnosed.
  void note(const std::string& text) const;
  void markReady() { diagnosis_.markReady(); }
  [[nodiscard]] const std::set<int>& announcedPorts() const { return announcedPorts_; }
  void describe(WorkReport& report) const;

 private:
  struct Source {
    Redactor redactor;
    LineSplitter splitter;
    int64_t offset = 0;
  };

  void followFile(const fs::path& path);
  void readLine(const std::string& line);

  const WorkOrder& order_;
  Source standardOutput_;
  BoundedLog jobLog_{order_.logBytes};
  std::map<fs::path, Source> files_;
  Diagnosis diagnosis_;
  LogAdvance advance_;
  std::deque<std::string> lastLines_;
  std::set<int> announcedPorts_;
};

/// The paths that match a shell pattern.
std::vector<fs::path> expandGlob(const fs::path& folder, const std::string& pattern);

}  // namespace sweepd::agent
