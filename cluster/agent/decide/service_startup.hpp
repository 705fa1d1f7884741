#pragma once

#include "cluster/agent/decide/service_monitor.hpp"

namespace sweepd::agent {

/// Starts an attempt's services in their order, and is done when all are up. One watchdog serves
/// them all, since a router is rightly silent while its workers load.
class ServiceStartup {
 public:
  ServiceStartup(std::vector<ProcessSpec> processes, SteadyTime now);

  Actions step(const Observation& seen);

 private:
  using Services = std::vector<const WorkerState*>;

  [[nodiscard]] bool isUp(const Services& services, size_t index) const;
  [[nodiscard]] bool mustWaitFor(const Services& services, size_t index, size_t other) const;
  [[nodiscard]] bool holdsCurrentPorts(const Services& services, size_t index) const;
  std::optional<ServiceStart> startIfDue(const Services& services, size_t index);
  /// An engine's worker comes before a process that only waits for it.
  [[nodiscard]] std::optional<size_t> slowestService(const Services& services) const;
  [[nodiscard]] Activity activityUntilReady(const Services& services) const;
  [[nodiscard]] Failure explainAlarm(const Services& services, size_t slowest,
                                     Watchdog::Alarm alarm, SteadyTime now) const;
  void declareReady(const Services& services, Actions& actions) const;

  std::vector<ProcessSpec> processes_;
  ReadySpec deadlines_;
  Watchdog watchdog_;
  bool wasUnpacking_ = false;
  ServiceMonitor monitor_{ServiceMonitor::Stage::Startup};
  /// For each process, the ports of those before it as they stood in its environment.
  std::vector<std::map<size_t, Ports>> portsGiven_;
};

}  // namespace sweepd::agent
