#pragma once

#include "cluster/agent/decide/actions.hpp"

/// Turns what a worker reported into the attempt's failure. A log line that names a cause beats
/// what was observed.
namespace sweepd::agent {

Failure serviceFailedAtStart(const WorkerState& service);
Failure serviceFailedAfterReady(const WorkerState& service);
/// The command talks to services, which are still up.
Failure clientFailed(const WorkerState& client);
/// The attempt has no services.
Failure commandFailed(const WorkerState& command, WorkerKind kind);
Failure portLost(Failure lostPort);
Failure startupAlarm(const WorkerState& worker, Watchdog::Alarm alarm, const ReadySpec& deadlines,
                     const Watchdog& watchdog, SteadyTime now);
Failure measurementStalled(const WorkReport& server, const WorkReport& client, Duration quiet);

}  // namespace sweepd::agent
