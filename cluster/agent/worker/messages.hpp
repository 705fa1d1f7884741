#pragma once

#include "cluster/agent/node/folders.hpp"
#include "cluster/agent/node/leases.hpp"
#include "cluster/agent/node/power.hpp"
#include "cluster/agent/node/probe.hpp"
#include "cluster/diagnose/watchdog.hpp"
#include "cluster/protocol/spec.hpp"
#include "recipes/base/energy_log.hpp"
#include "recipes/base/failure.hpp"

/// The agent starts every command through a worker, a second copy of itself. A worker runs where
/// the command must run (on another node, inside a container), so the command's processes are its
/// descendants and the ports it picks are that node's. Orders arrive on its input and reports leave
/// on its output, a line of JSON each.
namespace sweepd::agent {

enum class WorkerKind {
  NodeCheck,
  Service,
  /// A command that starts no server.
  Client,
  /// A command that starts its own server, and then its own client.
  Script,
  /// A command that submits jobs of its own.
  Launcher,
  /// Runs no command. It holds a compiled recipe's ports and scratch folder on one node, and
  /// samples its power.
  Keeper,
  /// Runs no command. It reports what one would find.
  Surveyor,
  /// Runs no command. It reads the power and energy of the job's GPUs on one node.
  Meter,
};

/// By the name of the variable that carries each.
using Ports = std::map<std::string, int>;
inline constexpr auto kMainPort = "PORT";
/// Scripts add small offsets to PORT for routers and side channels.
inline constexpr int kScriptPorts = 16;

/// For a worker that runs a program of a compiled recipe.
struct ProgramOrder {
  Strings arguments;
  Strings unset;
  std::optional<int> port;  ///< leased already, and to be watched
  bool isMpiTask = false;
  Folders folders;  ///< those that no container mounts for it
  std::string scratch;
  bool runsOnHost = false;

  static void fields(auto& self, auto&& field) {
    field("arguments", self.arguments);
    field("unset", self.unset);
    field("port", self.port);
    field("isMpiTask", self.isMpiTask);
    field("folders", self.folders);
    field("scratch", self.scratch);
    field("runsOnHost", self.runsOnHost);
  }
};

struct KeeperOrder {
  std::string token;
  std::string scratch;
  std::string address;  ///< the scheduler's, which may be a name
  std::string networkInterface;
  bool samplesPower = false;

  static void fields(auto& self, auto&& field) {
    field("token", self.token);
    field("scratch", self.scratch);
    field("address", self.address);
    field("networkInterface", self.networkInterface);
    field("samplesPower", self.samplesPower);
  }
};

struct WorkOrder {
  WorkerKind kind = WorkerKind::Client;
  std::string name;
  std::string command;
  std::string directory;
  bool inContainer = false;
  Environment env;
  Environment secrets;
  std::vector<int64_t> gpus;  ///< positions among the node's visible devices
  Strings devices;            ///< those devices, where no scheduler names them
  std::optional<PortRange> portRange;
  Strings extraPorts;
  std::map<std::string, int> portSpans;
  bool isLeader = false;
  ReadySpec ready;
  NodeChecks checks;
  std::string patterns;
  std::optional<ProgramOrder> program;
  KeeperOrder keeper;
  std::optional<SurveyRequest> survey;
  int64_t logBytes = INT64_MAX;  ///< its share of the job's log

  [[nodiscard]] bool isMpiTask() const { return program && program->isMpiTask; }

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("name", self.name);
    field("command", self.command);
    field("directory", self.directory);
    field("env", self.env);
    field("secrets", self.secrets);
    field("gpus", self.gpus);
    field("devices", self.devices);
    field("portRange", self.portRange);
    field("extraPorts", self.extraPorts);
    field("logBytes", self.logBytes);
    field("portSpans", self.portSpans);
    field("isLeader", self.isLeader);
    field("ready", self.ready);
    field("checks", self.checks);
    field("patterns", self.patterns);
    field("program", self.program);
    field("survey", self.survey);
    field("keeper", self.keeper);
  }
};

/// Follows the order. The end of the input means stop, so a worker never outlives its agent.
struct WorkSignal {
  Strings moreLogs;
  /// Asks for a fresh look at the server, and a report that bears this number.
  int64_t confirmation = 0;
  bool stop = false;
  bool logsProcesses = false;  ///< before it stops them
  Duration grace = 1s;
  std::set<int> portsToHold;  ///< for a keeper, in place of those that it holds
  Endpoint peer;              ///< for a surveyor to dial

  static void fields(auto& self, auto&& field) {
    field("moreLogs", self.moreLogs);
    field("confirmation", self.confirmation);
    field("stop", self.stop);
    field("logsProcesses", self.logsProcesses);
    field("grace", self.grace);
    field("portsToHold", self.portsToHold);
    field("peerAddress", self.peer.address);
    field("peerPort", self.peer.port);
  }
};

/// What a worker has read in its command's output.
struct LogReport {
  std::optional<std::string> phase;
  bool showsFatalError = false;
  bool namesCause = false;
  /// What the log, or the worker itself, says is wrong.
  std::optional<Failure> finding;
  /// Absent once a listener of the command's own was seen to serve.
  std::optional<Failure> lostPort;
  Strings lastLines;

  static void fields(auto& self, auto&& field) {
    field("phase", self.phase);
    field("showsFatalError", self.showsFatalError);
    field("namesCause", self.namesCause);
    field("finding", self.finding);
    field("lostPort", self.lostPort);
    field("lastLines", self.lastLines);
  }
};

/// What a worker has seen of its command's server.
struct ServerReport {
  bool ready = false;
  ReadyAnswer answer;
  bool owesAnswers = false;  ///< it has requests in flight, or does not answer at all
  bool countsTokens = false;
  int64_t served = 0;  ///< moves with its counters and batches, and not with its client's output
  bool stoppedListening = false;

  static void fields(auto& self, auto&& field) {
    field("ready", self.ready);
    field("answer", self.answer);
    field("owesAnswers", self.owesAnswers);
    field("countsTokens", self.countsTokens);
    field("served", self.served);
    field("stoppedListening", self.stoppedListening);
  }
};

struct KeeperReport {
  std::string ip;
  std::set<int> refusedPorts;
  std::vector<PowerSample> newSamples;  ///< since the report before
  std::string powerError;               ///< why the last reading failed

  static void fields(auto& self, auto&& field) {
    field("ip", self.ip);
    field("refusedPorts", self.refusedPorts);
    field("newSamples", self.newSamples);
    field("powerError", self.powerError);
  }
};

/// One of the readings that a meter takes of all its GPUs together.
struct MeterReading {
  std::string uuid;
  EnergyReading reading;

  static void fields(auto& self, auto&& field) {
    field("uuid", self.uuid);
    field("reading", self.reading);
  }
};

struct WorkReport {
  Ports ports;
  std::optional<std::string> modelPath;
  Activity activity;
  LogReport log;
  ServerReport server;
  int64_t confirmation = 0;
  bool ended = false;
  int exitCode = 0;
  KeeperReport keeper;
  std::optional<PlaceFacts> facts;
  std::vector<MeterReading> meterReadings;  ///< in the order of its GPUs

  [[nodiscard]] std::optional<int> mainPort() const {
    const auto port = ports.find(kMainPort);
    return port == ports.end() ? std::nullopt : std::optional(port->second);
  }

  static void fields(auto& self, auto&& field) {
    field("ports", self.ports);
    field("modelPath", self.modelPath);
    field("activity", self.activity);
    field("log", self.log);
    field("server", self.server);
    field("confirmation", self.confirmation);
    field("ended", self.ended);
    field("exitCode", self.exitCode);
    field("facts", self.facts);
    field("meterReadings", self.meterReadings);
    field("keeper", self.keeper);
  }
};

}  // namespace sweepd::agent
