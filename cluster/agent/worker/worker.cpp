#include "cluster/agent/worker/worker.hpp"

#include <fmt/format.h>

#include <future>

#include "cluster/agent/node/checks.hpp"
#include "cluster/agent/node/gpus.hpp"
#include "cluster/agent/worker/keeper.hpp"
#include "cluster/agent/worker/meter.hpp"
#include "cluster/agent/worker/supervisor.hpp"
#include "cluster/agent/worker/surveyor.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"
#include "cluster/process/file_system.hpp"
#include "cluster/process/limits.hpp"

namespace sweepd::agent {
namespace {

constexpr int kPortTries = 5;

WorkReport endedWith(const std::optional<Failure>& failure, WorkReport report = {}) {
  report.log.finding = failure;
  report.log.namesCause = true;
  report.ended = true;
  report.exitCode = failure ? 1 : 0;
  return report;
}

void inspectNode(const WorkOrder& order, Channel& channel) {
  Environment env = currentEnvironment();
  const Strings devices = selectDevices(order.gpus, order.devices, env);
  WorkReport report = endedWith(checkNode(order.checks, order.directory, devices));
  report.modelPath = findModelCopy(order.checks);
  channel.send(report, 0ms);
}

int spanOf(const WorkOrder& order, const std::string& name) {
  return order.portSpans.contains(name) ? order.portSpans.at(name) : 1;
}

std::optional<PortLease> leasePortsFor(const WorkOrder& order, PortRange range,
                                       const std::set<int>& tried) {
  int needed = 1;
  for (const auto& name : order.extraPorts) needed += spanOf(order, name);
  const int wanted = order.kind == WorkerKind::Script ? kScriptPorts : needed;
  for (int count = wanted; count >= needed; count /= 2) {
    if (auto lease = leasePorts(range, count, tried)) return lease;
  }
  return std::nullopt;
}

Ports namePorts(const WorkOrder& order, int first) {
  Ports ports{{kMainPort, first}};
  int next = first + 1;
  for (const auto& name : order.extraPorts) {
    ports[name] = next;
    next += spanOf(order, name);
  }
  return ports;
}

/// Starts the command again on other ports for as long as a stranger takes them.
void superviseWithPorts(const WorkOrder& order, PortRange range, const PatternSource& patterns,
                        Channel& channel) {
  std::set<int> triedPorts;
  for (int tries = 1;; ++tries) {
    const auto lease = leasePortsFor(order, range, triedPorts);
    if (!lease) {
      const std::string message = fmt::format("no port is free in {}-{}", range.first, range.last);
      // The pool's own jobs may hold them all.
      return channel.send(endedWith(Failure{Cause::PortInUse, Blame::Transient, message}), 0ms);
    }
    const Ports ports = namePorts(order, lease->first);
    for (const auto& [name, port] : ports) triedPorts.insert(port);

    Supervisor supervisor(order, patterns, channel, ports);
    if (supervisor.run() == Supervisor::End::Reported) return;
    const WorkReport& report = supervisor.report();
    const std::string message =
        fmt::format("port {} was taken by another process", report.ports.at(kMainPort));
    if (tries == kPortTries || report.server.ready) {
      return channel.send(endedWith(Failure{Cause::PortInUse, Blame::Node, message}, report), 0ms);
    }
    supervisor.output().note(message + "; starting again on another");
  }
}

/// Other programs hold its port's number already, so it cannot move to another.
void superviseOnPort(const WorkOrder& order, int port, const PatternSource& patterns,
                     Channel& channel) {
  Supervisor supervisor(order, patterns, channel, {{kMainPort, port}});
  if (supervisor.run() == Supervisor::End::Reported) return;
  const std::string message = fmt::format("port {} was taken by another process", port);
  channel.send(endedWith(Failure{Cause::PortInUse, Blame::Transient, message}, supervisor.report()),
               0ms);
}

/// Shows the program its folders where it expects them, or else tells it where they are.
void provideFolders(WorkOrder& order, ProgramOrder& program) {
  if (program.folders.empty()) return;
  const fs::path root = fs::path(program.scratch) / "root";
  fs::create_directories(root);
  if (!program.runsOnHost && mountPrivately(program.folders, root)) return;
  order.command = withHostPaths(order.command, program.folders);
  for (auto& argument : program.arguments) argument = withHostPaths(argument, program.folders);
  for (auto& [name, value] : order.env) value = withHostPaths(value, program.folders);
}

void becomeTask(WorkOrder& order, ProgramOrder& program, Channel& channel) {
  const int64_t task = leadingInteger(currentEnvironment()["SLURM_PROCID"]);
  channel.reportAsTask(task);
  if (task == 0) return;
  order.name += fmt::format(" task {}", task);
  program.port.reset();
}

void supervise(WorkOrder order, Channel& channel) {
  // Building them takes longer than all else, and the command need not wait for that.
  const auto built =
      std::async(std::launch::deferred, [&] { return Patterns(order.patterns); }).share();
  const PatternSource patterns = [&]() -> const Patterns& { return built.get(); };
  if (auto& program = order.program) {
    if (program->isMpiTask) becomeTask(order, *program, channel);
    provideFolders(order, *program);
  }
  if (order.program && order.program->port) {
    superviseOnPort(order, *order.program->port, patterns, channel);
  } else if (order.portRange) {
    superviseWithPorts(order, *order.portRange, patterns, channel);
  } else {
    Supervisor(order, patterns, channel, {}).run();
  }
}

}  // namespace

int runWorker() {
  adoptOrphans();
  catchStopSignals();
  allowLockingMemory();
  Channel channel;
  const auto order = channel.receiveOrder();
  if (!order) return 2;
  if (order->kind == WorkerKind::NodeCheck) {
    inspectNode(*order, channel);
  } else if (order->kind == WorkerKind::Surveyor) {
    surveyPlace(*order, channel);
  } else if (order->kind == WorkerKind::Keeper) {
    keepNode(*order, channel);
  } else if (order->kind == WorkerKind::Meter) {
    runMeter(*order, channel);
  } else {
    supervise(*order, channel);
  }
  return 0;
}

void becomeShell(const std::string& orderFile, const Strings& command) {
  auto order = wire::parse<WorkOrder>(hostFileSystem().read(orderFile).value_or(""));
  if (!order) throw std::runtime_error("cannot read " + orderFile);
  if (order->program) provideFolders(*order, *order->program);
  allowLockingMemory();
  become({command.empty() ? Strings{"bash", "--norc"} : command, environmentFor(*order),
          order->directory});
}

}  // namespace sweepd::agent
