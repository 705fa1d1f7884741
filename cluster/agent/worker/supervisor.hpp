#pragma once

#include "cluster/agent/worker/channel.hpp"
#include "cluster/agent/worker/output.hpp"
#include "cluster/agent/worker/server_watch.hpp"

namespace sweepd::agent {

/// One start of a worker's command, on one set of ports.
class Supervisor {
 public:
  enum class End { Reported, LostItsPort };

  Supervisor(const WorkOrder& order, const PatternSource& patterns, Channel& channel, Ports ports);

  /// Returns once none of the command's processes is left.
  End run();
  [[nodiscard]] const WorkReport& report() const { return report_; }
  [[nodiscard]] const CommandOutput& output() const { return output_; }

 private:
  [[nodiscard]] Environment commandEnvironment() const;
  void start();
  [[nodiscard]] Duration pollInterval() const;
  void waitAndObserve();
  void readOutput();
  void noticeExit();
  void sampleProcesses(SteadyTime now);
  void followLogs();
  void lookAtServer(SteadyTime now);
  void updateReport();
  void sendReport();
  [[nodiscard]] bool logShowsLostPort() const;
  [[nodiscard]] bool shouldGoOn() const;
  void logProcesses() const;
  void stop();

  const WorkOrder& order_;
  Channel& channel_;
  WorkReport report_;
  CommandOutput output_;
  std::optional<ServerWatch> server_;
  pid_t child_ = 0;
  Fd pipe_;
  std::optional<int> exitCode_;
  bool wentToBackground_ = false;
  SteadyTime startedAt_;
  SteadyTime pipeClosedAt_;
  SteadyTime nextSample_;
  SteadyTime nextFollow_;
};

/// What the order's command gets, but for its ports.
Environment environmentFor(const WorkOrder& order);

}  // namespace sweepd::agent
