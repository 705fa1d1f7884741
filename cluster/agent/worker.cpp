#include "cluster/agent/worker.hpp"

#include <poll.h>
#include <unistd.h>

#include "cluster/agent/node_checks.hpp"
#include "cluster/agent/output.hpp"
#include "cluster/agent/server_watch.hpp"

namespace sweepd {
namespace {

constexpr int kPortTries = 5;
// Scripts add small offsets to PORT for routers and side channels.
constexpr int kScriptPorts = 16;

/// The lines that the agent sends.
class Inbox {
 public:
  Inbox() { setNonBlocking(STDIN_FILENO); }
  std::optional<std::string> next() {
    open_ = open_ && drain(STDIN_FILENO, bytes_);
    const size_t end = bytes_.find('\n');
    if (end == std::string::npos) return std::nullopt;
    std::string line = bytes_.substr(0, end);
    bytes_.erase(0, end + 1);
    return line;
  }
  [[nodiscard]] bool open() const { return open_; }

 private:
  std::string bytes_;
  bool open_ = true;
};

/// Narrows the node's visible devices to those of this command: an exclusive job sees all of its
/// node's.
Strings selectDevices(const WorkOrder& order, Environment& env) {
  if (!order.devices.empty()) env.erase("ROCR_VISIBLE_DEVICES");
  Strings selected;
  for (const std::string name : {"ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    const Strings visible =
        order.devices.empty() ? splitCommas(env.contains(name) ? env[name] : "") : order.devices;
    if (order.gpus.empty() || (name.starts_with("ROCR") && !env.contains(name))) continue;
    // ROCm applies its own list first, and CUDA's then counts within that.
    const bool nested = !selected.empty();
    std::string list;
    for (size_t i = 0; i < order.gpus.size(); ++i) {
      const auto position = static_cast<size_t>(order.gpus[i]);
      if (!nested) {
        selected.push_back(position < visible.size() ? visible[position]
                                                     : std::to_string(position));
      }
      list += (i > 0 ? "," : "") + (nested ? std::to_string(i) : selected.back());
    }
    env[name] = list;
  }
  return selected;
}

class Worker {
 public:
  Worker(WorkOrder order, Inbox& inbox)
      : order_(std::move(order)), inbox_(inbox), patterns_(order_.patterns) {}

  void run() {
    for (int tries = 1; superviseOnce(); ++tries) {
      const std::string taken =
          "port " + std::to_string(report_.ports["PORT"]) + " was taken by another process";
      if (tries == kPortTries || report_.ready) return fail({"port-in-use", "node", taken});
      output_->note(taken + "; starting again on another");
    }
  }

 private:
  /// True when the command lost its port and should start again.
  bool superviseOnce() {
    report_ = {};
    output_ = std::make_unique<CommandOutput>(order_, patterns_);
    if (!leasePortsOfCommand()) {
      fail({"port-in-use", "node",
            "no port is free in " + std::to_string(order_.firstPort) + "-" +
                std::to_string(order_.lastPort)});
      return false;
    }
    start();
    while (!exitCode_ && !signal_.stop) {
      turn();
      if (server_ && (server_->sawStranger() || (report_.doomed && lostPortByLog()))) break;
      send();
    }
    const bool stranger =
        server_ && (server_->sawStranger() || (!report_.ready && server_->strangerListensNow()));
    stop();
    const bool failed = exitCode_ != 0 || !report_.lostPort.cause.empty();
    if (!signal_.stop && (stranger || (failed && lostPortByLog()))) return true;
    report_.ended = true;
    report_.exitCode = exitCode_.value_or(-1);
    send();
    return false;
  }

  [[nodiscard]] bool lostPortByLog() const {
    return server_ && !report_.ready &&
           (report_.finding.cause == "port-in-use" || !report_.lostPort.cause.empty());
  }

  bool leasePortsOfCommand() {
    if (order_.lastPort == 0) return true;
    const int needed = 1 + static_cast<int>(order_.ports.size());
    lease_ = {};
    for (int count = order_.kind == WorkerKind::Script ? kScriptPorts : needed;
         lease_.first == 0 && count >= needed; count /= 2) {
      lease_ = leasePorts(order_.firstPort, order_.lastPort, count, triedPorts_);
    }
    int port = lease_.first;
    report_.ports["PORT"] = port;
    for (const auto& name : order_.ports) report_.ports[name] = ++port;
    for (const auto& [name, number] : report_.ports) triedPorts_.insert(number);
    return lease_.first != 0;
  }

  void start() {
    Environment env = withoutCredentials(currentEnvironment());
    for (const auto& [name, value] : order_.env) env[name] = value;
    for (const auto& [name, value] : order_.secrets) env[name] = value;
    selectDevices(order_, env);
    for (const auto& [name, port] : report_.ports) {
      env[name] = std::to_string(port);
      if (order_.leader) env["LEADER_" + name] = env[name];
    }
    Pipe pipe = Pipe::open();
    // With sshd's variables in its environment, bash would read ~/.bashrc even for a command.
    child_ = spawn({{"bash", "--norc", "-c", order_.command}, env, order_.directory}, -1,
                   pipe.write.get(), pipe.write.get());
    pipe_ = std::move(pipe.read);
    setNonBlocking(pipe_.get());
    exitCode_.reset();
    detached_ = false;
    startedAt_ = steadyClockMs();
    server_.reset();
    if (order_.ready.wanted && lease_.first != 0) {
      server_ = std::make_unique<ServerWatch>(order_.ready, lease_.first,
                                              order_.kind == WorkerKind::Script);
    }
    send();
  }

  void readOutput() {
    std::string bytes;
    if (pipe_.valid() && !drain(pipe_.get(), bytes)) {
      pipe_.close();
      closedAt_ = steadyClockMs();
    }
    output_->feed(bytes);
  }

  void turn() {
    // Eager while something is about to happen; otherwise a few turns a second.
    const bool starting = server_ && !server_->ready();
    const int waitMs = steadyClockMs() - closedAt_ < 50
                           ? 1
                           : (starting && steadyClockMs() - startedAt_ < 5000 ? 10 : 200);
    std::array<pollfd, 2> waits{{{STDIN_FILENO, POLLIN, 0}, {pipe_.get(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), waitMs);
    readOutput();
    while (const auto line = inbox_.next()) signal_ = fromWire<WorkSignal>(*line).value_or(signal_);
    signal_.stop = signal_.stop || !inbox_.open() || stopRequested();
    noticeExit();
    const int64_t now = steadyClockMs();
    if (now >= nextSample_) {
      nextSample_ = now + std::clamp<int64_t>(order_.ready.stallMs / 10, 50, 5000);
      const auto family = descendants();
      report_.activity.cpuMs = 0;
      for (const auto& process : family) report_.activity.cpuMs += process.cpuMs;
      if (detached_ && family.empty()) exitCode_ = 0;
    }
    if (now >= nextFollow_) {
      nextFollow_ = now + 200;
      followLogs();
    }
    const bool called = std::exchange(report_.rollCall, signal_.rollCall) != signal_.rollCall;
    if (called) nextReport_ = 0;
    if (server_) server_->look(now, called);
    if (server_ && server_->ready() && !report_.ready) output_->markReady();
    describe();
  }

  void noticeExit() {
    const auto ended = reapChildren();
    if (!ended.contains(child_)) return;
    // A service may put itself in the background.
    detached_ =
        ended.at(child_) == 0 && order_.kind == WorkerKind::Service && !descendants().empty();
    if (!detached_) exitCode_ = ended.at(child_);
  }

  void followLogs() {
    output_->follow(order_.ready.logs);
    output_->follow(signal_.follow);
  }

  void describe() {
    output_->describe(report_);
    if (server_) server_->describe(report_);
    if (order_.kind == WorkerKind::Launcher) {
      report_.ready = report_.ready || report_.phase == "ready" || report_.phase == "serving";
    }
  }

  void stop() {
    for (const auto& process : signal_.evidence ? descendants() : std::vector<ProcessInfo>{}) {
      output_->note("before the kill: pid " + std::to_string(process.pid) + " " + process.name +
                    ", state " + process.state + ", " + std::to_string(process.cpuMs) +
                    " ms of CPU, waiting in " +
                    readFile("/proc/" + std::to_string(process.pid) + "/wchan").value_or("?"));
    }
    readOutput();
    followLogs();
    output_->finish();
    // What the processes say as we end them is not why they failed.
    describe();
    endDescendants(signal_.graceMs, [this] { readOutput(); });
    readOutput();
    output_->finish();
  }

  void fail(Failure failure) {
    report_.finding = std::move(failure);
    report_.ended = report_.specific = true;
    report_.exitCode = 1;
    send();
  }

  void send() {
    const auto milestones = std::tuple(report_.ports, report_.phase, report_.ready, report_.ended,
                                       report_.doomed, report_.serverGone, report_.activity.loaded);
    if (milestones == sentMilestones_ && steadyClockMs() < nextReport_) return;
    sentMilestones_ = milestones;
    nextReport_ = steadyClockMs() + std::clamp<int64_t>(order_.ready.stallMs / 20, 20, 1000);
    writeAll(STDOUT_FILENO, toWire(report_));
  }

  WorkOrder order_;
  Inbox& inbox_;
  Patterns patterns_;
  WorkSignal signal_;
  WorkReport report_;
  std::tuple<std::map<std::string, int>, std::string, bool, bool, bool, bool, int64_t>
      sentMilestones_;
  std::unique_ptr<CommandOutput> output_;
  std::unique_ptr<ServerWatch> server_;
  PortLease lease_;
  std::set<int> triedPorts_;
  pid_t child_ = 0;
  Fd pipe_;
  std::optional<int> exitCode_;
  bool detached_ = false;
  int64_t startedAt_ = 0;
  int64_t closedAt_ = 0;
  int64_t nextSample_ = 0;
  int64_t nextFollow_ = 0;
  int64_t nextReport_ = 0;
};

WorkReport inspectNode(const WorkOrder& order) {
  Environment env = currentEnvironment();
  WorkReport report{.ended = true,
                    .specific = true,
                    .finding = checkNode(order.checks, order.directory, selectDevices(order, env))};
  report.exitCode = report.finding.cause.empty() ? 0 : 1;
  const auto staged = std::ranges::find_if(
      order.checks.modelCopies, [](const auto& path) { return access(path.c_str(), R_OK) == 0; });
  if (staged != order.checks.modelCopies.end()) report.modelPath = *staged;
  return report;
}

}  // namespace

int runWorker() {
  adoptOrphans();
  catchStopSignals();
  Inbox inbox;
  std::optional<std::string> line;
  while (!(line = inbox.next()) && inbox.open() && !stopRequested()) {
    pollfd wait{STDIN_FILENO, POLLIN, 0};
    poll(&wait, 1, 1000);
  }
  auto order = fromWire<WorkOrder>(line.value_or(""));
  if (!order) return 2;
  if (order->kind == WorkerKind::NodeCheck) {
    writeAll(STDOUT_FILENO, toWire(inspectNode(*order)));
  } else {
    Worker(std::move(*order), inbox).run();
  }
  return 0;
}

}  // namespace sweepd
