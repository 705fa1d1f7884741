#include "cluster/agent/worker/supervisor.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include "cluster/agent/node/gpus.hpp"
#include "cluster/process/child.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"
#include "recipes/base/phases.hpp"

namespace sweepd::agent {

Supervisor::Supervisor(const WorkOrder& order, const PatternSource& patterns, Channel& channel,
                       Ports ports)
    : order_(order),
      channel_(channel),
      report_{.ports = std::move(ports)},
      output_(order, patterns) {}

Supervisor::End Supervisor::run() {
  start();
  while (shouldGoOn()) {
    sendReport();
    waitAndObserve();
  }
  const bool strangerHasPort =
      server_ && (server_->sawStranger() || (!server_->ready() && server_->strangerListensNow()));
  stop();

  const bool failed = exitCode_ != 0 || report_.log.lostPort;
  const bool lostItsPort = strangerHasPort || (failed && logShowsLostPort());
  if (lostItsPort && !channel_.signal().stop) return End::LostItsPort;
  report_.ended = true;
  report_.exitCode = exitCode_.value_or(-1);
  sendReport();
  return End::Reported;
}

bool Supervisor::shouldGoOn() const {
  if (exitCode_ || channel_.signal().stop) return false;
  if (server_ && server_->sawStranger()) return false;
  return !(report_.log.showsFatalError && logShowsLostPort());
}

bool Supervisor::logShowsLostPort() const {
  if (!server_ || server_->ready()) return false;
  const LogReport& log = report_.log;
  return log.lostPort || (log.finding && log.finding->cause == Cause::PortInUse);
}

Environment environmentFor(const WorkOrder& order) {
  Environment env = withoutCredentials(currentEnvironment());
  overlay(env, order.env);
  overlay(env, order.secrets);
  selectDevices(order.gpus, order.devices, env);
  if (!order.program) return env;
  for (const auto& name : order.program->unset) env.erase(name);
  return env;
}

Environment Supervisor::commandEnvironment() const {
  Environment env = environmentFor(order_);
  if (order_.program) return env;
  for (const auto& [name, port] : report_.ports) {
    env[name] = std::to_string(port);
    if (order_.isLeader) env["LEADER_" + name] = std::to_string(port);
  }
  return env;
}

void Supervisor::start() {
  // With sshd's variables in its environment, bash would read ~/.bashrc even for a command.
  Command command{{"bash", "--norc", "-c", order_.command}, commandEnvironment(), order_.directory};
  if (order_.program) {
    command.arguments.push_back(order_.name);
    append(command.arguments, order_.program->arguments);
  }
  Pipe pipe = Pipe::open();
  child_ = spawn(command, {.output = pipe.write.get(), .errors = pipe.write.get()});
  pipe_ = std::move(pipe.read);
  setNonBlocking(pipe_.get());
  startedAt_ = steadyClock();
  const auto port = report_.mainPort();
  if (order_.ready.wanted && port) server_.emplace(order_, *port, startedAt_);
}

Duration Supervisor::pollInterval() const {
  const SteadyTime now = steadyClock();
  const bool exitIsNear = now - pipeClosedAt_ < 50ms;
  if (exitIsNear) return 1ms;
  const bool serverMayBeQuick = server_ && !server_->ready() && now - startedAt_ < 5s;
  return serverMayBeQuick ? 10ms : 200ms;
}

void Supervisor::waitAndObserve() {
  std::array<pollfd, 2> inputs{{{STDIN_FILENO, POLLIN, 0}, {pipe_.get(), POLLIN, 0}}};
  poll(inputs.data(), inputs.size(), static_cast<int>(pollInterval().count()));
  readOutput();
  channel_.receiveSignals();
  noticeExit();

  const SteadyTime now = steadyClock();
  if (now >= nextSample_) sampleProcesses(now);
  if (now >= nextFollow_) {
    nextFollow_ = now + 200ms;
    followLogs();
  }
  lookAtServer(now);
  updateReport();
}

void Supervisor::readOutput() {
  std::string bytes;
  if (pipe_.valid() && readAvailable(pipe_.get(), bytes) != Stream::Open) {
    pipe_.close();
    pipeClosedAt_ = steadyClock();
  }
  output_.feed(bytes);
}

void Supervisor::noticeExit() {
  const auto exitCodes = reapChildren();
  if (!exitCodes.contains(child_)) return;
  const int code = exitCodes.at(child_);
  wentToBackground_ = code == 0 && order_.kind == WorkerKind::Service && !descendants().empty();
  if (!wentToBackground_) exitCode_ = code;
}

void Supervisor::sampleProcesses(SteadyTime now) {
  nextSample_ = now + std::clamp<Duration>(order_.ready.stall / 10, 50ms, 5s);
  const auto processes = descendants();
  report_.activity.cpuTime = {};
  for (const auto& process : processes) report_.activity.cpuTime += process.cpuTime;
  if (wentToBackground_ && processes.empty()) exitCode_ = 0;
}

void Supervisor::followLogs() {
  output_.follow(order_.ready.logs);
  output_.follow(channel_.signal().moreLogs);
}

void Supervisor::lookAtServer(SteadyTime now) {
  const bool mustConfirm = report_.confirmation != channel_.signal().confirmation;
  report_.confirmation = channel_.signal().confirmation;
  if (!server_) return;
  if (mustConfirm) server_->lookAgainAtOnce();
  server_->allowPorts(output_.announcedPorts());
  server_->look(now);
  if (server_->ready() && !report_.server.ready) output_.markReady();
}

void Supervisor::updateReport() {
  output_.describe(report_);
  if (server_) server_->describe(report_);
  // A launcher's servers run in other jobs, and only their logs can be seen.
  if (order_.kind == WorkerKind::Launcher &&
      phases::showsServerIsUp(report_.log.phase.value_or(""))) {
    report_.server.ready = true;
  }
}

void Supervisor::sendReport() {
  channel_.send(report_, std::clamp<Duration>(order_.ready.stall / 20, 20ms, 1s));
}

void Supervisor::logProcesses() const {
  for (const auto& process : descendants()) {
    const std::string call = readKernelFile(fmt::format("/proc/{}/wchan", process.pid));
    output_.note(fmt::format("before the kill: pid {} {}, state {}, {} ms of CPU, waiting in {}",
                             process.pid, process.name, process.state, process.cpuTime.count(),
                             call.empty() ? "?" : call));
  }
}

void Supervisor::stop() {
  if (channel_.signal().logsProcesses) logProcesses();
  readOutput();
  followLogs();
  output_.finish();
  // What the processes say as we end them is not why they failed.
  updateReport();
  endDescendants(channel_.signal().grace, [this] { readOutput(); });
  readOutput();
  output_.finish();
}

}  // namespace sweepd::agent
