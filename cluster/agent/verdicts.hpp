#pragma once

#include "cluster/agent/worker.hpp"

/// Turns what a worker reported into the attempt's failure. A log line that names a cause beats
/// what was observed.
namespace sweepd {

Failure serviceEnded(const std::string& name, const WorkReport& report, bool afterReady);
Failure commandFailed(const std::string& name, const WorkReport& report, WorkerKind kind,
                      bool hasServer);
Failure portLost(const WorkReport& report);
Failure startupAlarm(const std::string& name, const WorkReport& report, Watchdog::Alarm alarm,
                     const ReadySpec& ready, const Watchdog& watchdog, int64_t now);
Failure measurementStalled(const WorkReport& server, const WorkReport& client, int64_t quietMs);

}  // namespace sweepd
