#pragma once

#include "cluster/agent/worker/messages.hpp"

/// What goes into the agent's state machines, and what comes out. They do no I/O: the loop of
/// run/attempt.cpp observes, asks for a step and carries it out.
namespace sweepd::agent {

struct WorkerState {
  std::string name;
  WorkReport report;
  bool isConnected = true;
  /// Its container has not started yet. Unpacking an image takes minutes, and prints nothing.
  bool isUnpacking = false;

  [[nodiscard]] bool hasEnded() const { return report.ended || !isConnected; }
  /// It fell with srun or its container before it could report an end.
  [[nodiscard]] bool isLost() const { return !report.ended && !isConnected; }
};

struct Observation {
  SteadyTime now;
  /// By the index of their ProcessSpec. One that has not started is null.
  std::vector<const WorkerState*> services;
  const WorkerState* command = nullptr;
  /// A launcher's jobs wait in the queue, where silence is no stall.
  bool launcherJobsWait = false;
  /// Looked up only once the command has ended, or its server has stopped listening.
  bool leftNoResult = false;
};

/// A failure, and the worker on whose node it happened.
struct Fault {
  /// Absent for a lost worker: only the job's log can say what became of it.
  std::optional<Failure> failure;
  std::optional<size_t> service;  ///< absent for the command
};

struct ServiceStart {
  size_t service = 0;
  /// It runs already, with the address of a process that has since moved.
  bool isRestart = false;
  Ports leaderPorts;

  bool operator==(const ServiceStart&) const = default;
};

struct Readiness {
  bool proven = false;
  bool simulated = false;
};

struct Actions {
  std::vector<ServiceStart> starts;
  /// Asks every service for a fresh report that bears this number.
  std::optional<int64_t> confirmation;

  // What the daemon is to learn.
  Strings phases;
  std::optional<int> port;
  std::optional<std::string> probeAnswer;
  std::optional<Readiness> readiness;
  bool beginsMeasuring = false;
  std::optional<bool> advancing;
  std::optional<Strings> clientLastLines;
  std::optional<Fault> survivedFault;

  /// Ends the attempt.
  std::optional<Fault> fault;
  bool done = false;
  /// The longest wait for a report before the next step.
  Duration wait = 200ms;
};

/// Passes on the phase, the port and the last probe of a server that is starting.
void followStartup(const WorkerState& worker, Actions& actions);

/// A limit of zero is none.
Watchdog startupWatchdog(const ReadySpec& deadlines, SteadyTime now);

/// Of several loading bars, the first counts.
void addActivity(Activity& sum, const Activity& one);

}  // namespace sweepd::agent
