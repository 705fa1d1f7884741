#pragma once

#include "cluster/diagnose/watchdog.hpp"

/// The agent starts every command through a worker, a second copy of itself. A worker runs where
/// the command must run (on another node, inside a container), so the command's processes are its
/// descendants and the ports it picks are that node's. Orders arrive on its input and reports leave
/// on its output, a line of JSON each.
namespace sweepd {

enum class WorkerKind { NodeCheck, Service, Client, Script, Launcher };

struct WorkOrder {
  WorkerKind kind = WorkerKind::Client;
  std::string name;
  std::string command;
  std::string directory;
  Environment env;
  Environment secrets;
  std::vector<int64_t> gpus;  ///< positions among the node's visible devices
  Strings devices;            ///< those devices, where Slurm does not name them
  int firstPort = 0;
  int lastPort = 0;  ///< 0 leases none
  Strings ports;
  bool leader = false;
  ReadySpec ready;
  NodeChecks checks;
  std::string patterns;
};
SWEEPD_WIRE(WorkOrder, kind, name, command, directory, env, secrets, gpus, devices, firstPort,
            lastPort, ports, leader, ready, checks, patterns)

/// Follows the order. The end of the input means stop, so a worker never outlives its agent.
struct WorkSignal {
  Strings follow;  ///< more log files
  int64_t rollCall =
      0;  ///< asks for a fresh look at the server, and a report that bears this number
  bool stop = false;
  bool evidence = false;
  int64_t graceMs = 1000;
};
SWEEPD_WIRE(WorkSignal, follow, rollCall, stop, evidence, graceMs)

struct WorkReport {
  std::map<std::string, int> ports;
  std::string modelPath;
  std::string phase;
  Activity activity;
  bool ready = false;
  std::string waitingFor;
  bool awaitsWorkers = false;
  bool wrongModel = false;
  bool simulated = false;
  bool owesAnswers = false;  ///< the server has requests in flight, or does not answer at all
  bool countsTokens = false;
  int64_t served =
      0;  ///< moves with the server's counters and batches, and not with its client's chatter
  bool serverGone = false;
  int64_t rollCall = 0;
  bool ended = false;
  int exitCode = 0;
  bool doomed = false;
  bool specific = false;
  Failure finding;   ///< what its log, or the worker itself, says is wrong
  Failure lostPort;  ///< from its log, unless a listener of its own was seen to serve
  Strings lastLines;
};
SWEEPD_WIRE(WorkReport, ports, modelPath, phase, activity, ready, waitingFor, awaitsWorkers,
            wrongModel, simulated, owesAnswers, countsTokens, served, serverGone, rollCall, ended,
            exitCode, doomed, specific, finding, lostPort, lastLines)

/// The body of `sweepd-agent worker`.
int runWorker();

}  // namespace sweepd
