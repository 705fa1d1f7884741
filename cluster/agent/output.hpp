#pragma once

#include "cluster/agent/worker.hpp"
#include "cluster/diagnose/advance.hpp"
#include "cluster/diagnose/diagnosis.hpp"

namespace sweepd {

/// Replaces secrets in a stream, also where one is cut in two by a read.
class Redactor {
 public:
  explicit Redactor(const Environment& secrets);
  std::string feed(std::string_view bytes);
  std::string finish() { return std::exchange(held_, ""); }

 private:
  Strings secrets_;
  std::string held_;
};

/// All that one command writes, to its own output and to its log files: redacted, copied into the
/// job's log and read for phases, progress and failures.
class CommandOutput {
 public:
  CommandOutput(const WorkOrder& order, const Patterns& patterns);

  void feed(std::string_view bytes);
  /// Reads what the files that match `globs` have gained.
  void follow(const Strings& globs);
  void finish();
  /// A line of the agent's own, which is not diagnosed.
  void note(const std::string& text) const;
  void markReady() { diagnosis_.markReady(); }
  void describe(WorkReport& report) const;

 private:
  struct Stream {
    Redactor redactor;
    LineSplitter splitter;
    int64_t offset = 0;
  };
  void read(const std::string& line);

  const WorkOrder& order_;
  Stream own_;
  std::map<std::string, Stream> files_;
  Diagnosis diagnosis_;
  LogAdvance advance_;
  std::deque<std::string> lastLines_;
  std::string unwritten_;
};

/// The paths that match a shell pattern.
Strings expandGlob(const fs::path& folder, const std::string& pattern);

}  // namespace sweepd
