#include "cluster/agent/attempt.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <list>
#include <numeric>

#include "cluster/agent/allocation.hpp"
#include "cluster/agent/journal.hpp"
#include "cluster/agent/ports.hpp"
#include "cluster/agent/verdicts.hpp"
#include "cluster/agent/wiring.hpp"
#include "cluster/agent/workspace.hpp"
#include "cluster/diagnose/diagnosis.hpp"
#include "cluster/process/family.hpp"

namespace sweepd {
namespace {

/// Unwinds to the teardown. Without a cause, the attempt was told to stop.
struct Abort {
  Failure failure;
};

class AttemptRun {
 public:
  AttemptRun(const AttemptFolder& folder, Spec spec)
      : folder_(folder),
        spec_(std::move(spec)),
        journal_(folder),
        services_(spec_.processes.size()),
        portsGiven_(services_.size()) {}

  bool run() {
    Progress& progress = journal_.progress();
    try {
      prepare();
      startServices();
      for (size_t i = 0; i < spec_.steps.size(); ++i) measure(i);
    } catch (const Abort& abort) {
      progress.failure = abort.failure;
      progress.interrupted = abort.failure.cause.empty();
    } catch (const std::exception& error) {
      const auto* system = dynamic_cast<const std::system_error*>(&error);
      const bool full = system != nullptr &&
                        (system->code().value() == ENOSPC || system->code().value() == EDQUOT);
      progress.failure = {full ? "disk-full" : "unknown", full ? "node" : "transient",
                          error.what()};
    }
    const bool succeeded = progress.failure.cause.empty() && !progress.interrupted;
    tearDown(succeeded);
    return succeeded;
  }

 private:
  void prepare() {
    journal_.enter("prepare");
    nodes_ = allocatedNodes(spec_);
    for (const auto& node : nodes_) {
      if (spec_.underSlurm || journal_.progress().nodes.empty()) {
        journal_.progress().nodes.push_back(node.name);
      }
    }
    journal_.beat();
    secrets_ = readWire<Environment>(folder_.secrets()).value_or(Environment{});
    fs::remove(folder_.secrets());
    workspace_ = std::make_unique<Workspace>(folder_, spec_, secrets_);
    leaseDevices();
    if (spec_.gpusPerNode == 0) return;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      launch(orderFor(WorkerKind::NodeCheck, "check", "", node), node);
    }
    size_t node = 0;
    for (auto& check : workers_) {
      while (!check.ended()) turn();
      if (!check.report().ended) abort(workerLost(check), check);
      if (check.report().exitCode != 0) abort(check.report().finding, check);
      nodes_[node++].modelPath = check.report().modelPath;
    }
    workers_.clear();
  }

  /// On the local back end no scheduler hands out GPUs, so agents lease them from each other, all
  /// or none.
  void leaseDevices() {
    const auto needed = static_cast<size_t>(spec_.nodes * spec_.gpusPerNode);
    while (!spec_.devices.empty()) {
      Strings taken;
      for (const auto& device : spec_.devices) {
        Fd lease =
            taken.size() < needed ? takeLease("gpu/" + spec_.devicePool + "/" + device) : Fd();
        if (!lease.valid()) continue;
        deviceLeases_.push_back(std::move(lease));
        taken.push_back(device);
      }
      if (taken.size() == needed) {
        for (size_t i = 0; i < needed; ++i) {
          nodes_[i / spec_.gpusPerNode].devices.push_back(taken[i]);
        }
        return;
      }
      deviceLeases_.clear();
      turn(20 + getpid() % 100);
    }
  }

  WorkOrder orderFor(WorkerKind kind, const std::string& name, const std::string& command,
                     size_t node, const Environment& own = {}) {
    const bool contained =
        !spec_.container.kind.empty() && kind != WorkerKind::NodeCheck && name != "process";
    WorkOrder order{
        .kind = kind,
        .name = name,
        .command = command,
        .directory = contained ? spec_.container.workspace : workspace_->root().string(),
        .env = spec_.env,
        .secrets = secrets_,
        .gpus = std::vector<int64_t>(spec_.gpusPerNode),
        .devices = nodes_[node].devices,
        .checks = spec_.checks,
        .patterns = spec_.patterns};
    std::iota(order.gpus.begin(), order.gpus.end(), 0);
    order.env.insert({{"GITHUB_WORKSPACE", order.directory},
                      {"NODE_ADDR", nodes_[node].address},
                      {"HOST", "127.0.0.1"}});
    // A launcher mounts the workspace in a container of its own.
    const std::string inside = spec_.submitsJobs ? spec_.container.workspace : order.directory;
    order.env.insert({{"INFMAX_CONTAINER_WORKSPACE", inside}, {"RESULT_DIR", inside + "/results"}});
    if (!nodes_[node].modelPath.empty()) order.env.emplace("MODEL_PATH", nodes_[node].modelPath);
    std::vector<StartedProcess> started;
    for (size_t i = 0; i < services_.size(); ++i) {
      if (services_[i] != nullptr) {
        started.push_back({&spec_.processes[i], nodes_[spec_.processes[i].node].address,
                           services_[i]->report().ports});
      }
    }
    for (const auto& more : {endpointVariables(started), own}) {
      for (const auto& [variable, value] : more) order.env[variable] = value;
    }
    return order;
  }

  WorkerHandle& launch(const WorkOrder& order, size_t node) {
    const bool onHost = order.directory == workspace_->root();
    return workers_.emplace_back(
        workerCommand(spec_, ownExecutable(), workspace_->root(), nodes_[node], node == 0, onHost),
        order, nodes_[node].name);
  }

  [[nodiscard]] bool isUp(size_t index) const {
    return services_[index] != nullptr &&
           (spec_.processes[index].ready.wanted ? services_[index]->report().ready
                                                : !services_[index]->report().ports.empty());
  }

  /// Starts a process once those it comes after are up, and again when one whose ports it was given
  /// has moved.
  void startIfDue(size_t index) {
    const ProcessSpec& process = spec_.processes[index];
    const size_t leader = index - process.rank;
    for (size_t other = 0; other < services_.size(); ++other) {
      const WorkerHandle* started = services_[other];
      // A frontend is not ready before its workers have joined, so for them it is enough that it
      // answers.
      const bool joinable =
          started != nullptr && started->report().awaitsWorkers && !process.role.empty();
      if (std::ranges::count(process.after, spec_.processes[other].service) > 0 && !isUp(other) &&
          !joinable) {
        return;
      }
      // Its address is part of this one's environment.
      if (other < index && started != nullptr && started->report().ports.empty() &&
          spec_.processes[other].service != process.service) {
        return;
      }
    }
    if (process.rank > 0 &&
        (services_[leader] == nullptr || services_[leader]->report().ports.empty())) {
      return;
    }
    if (services_[index] != nullptr) {
      const auto current = [&](const auto& given) {
        return given.second == services_[given.first]->report().ports;
      };
      if (std::ranges::all_of(portsGiven_[index], current)) return;
      services_[index]->signal({.stop = true, .graceMs = 0});
    }
    for (size_t other = 0; other < index; ++other) {
      const ProcessSpec& earlier = spec_.processes[other];
      if (services_[other] != nullptr && earlier.rank == 0 &&
          (other == leader || earlier.service != process.service)) {
        portsGiven_[index][other] = services_[other]->report().ports;
      }
    }
    WorkOrder order =
        orderFor(WorkerKind::Service, process.name, process.command, process.node, process.env);
    order.env["LEADER_ADDR"] = nodes_[spec_.processes[leader].node].address;
    if (process.rank > 0) {
      for (const auto& [name, port] : portsGiven_[index][leader]) {
        order.env["LEADER_" + name] = std::to_string(port);
      }
    }
    if (!process.gpus.empty()) order.gpus = process.gpus;
    order.firstPort = spec_.firstPort;
    order.lastPort = spec_.lastPort;
    order.ports = process.ports;
    order.leader = process.rank == 0;
    order.ready = process.ready;
    services_[index] = &launch(order, process.node);
  }

  void startServices() {
    if (services_.empty()) return;
    journal_.enter("starting");
    front_ = frontProcess(spec_.processes);
    for (const auto& process : spec_.processes) {
      deadlines_.stallMs = std::max(deadlines_.stallMs, process.ready.stallMs);
      deadlines_.limitMs = std::max(deadlines_.limitMs, process.ready.limitMs);
    }
    // One watchdog for all: a router is rightly silent while its workers load.
    Watchdog watchdog(steadyClockMs(), deadlines_.stallMs, deadlines_.limitMs);
    while (true) {
      std::optional<size_t> laggard;
      Activity activity;
      for (size_t i = 0; i < services_.size(); ++i) {
        startIfDue(i);
        if (services_[i] != nullptr && !isUp(i) &&
            (!laggard ||
             (spec_.processes[*laggard].role.empty() && !spec_.processes[i].role.empty()))) {
          laggard = i;
        }
        if (services_[i] != nullptr && !services_[i]->report().ready) {
          add(activity, services_[i]->report().activity);
        }
      }
      if (!laggard) break;
      const WorkerHandle& slowest = *services_[*laggard];
      followStartup(slowest.report());
      const auto alarm = watchdog.observe(steadyClockMs(), activity);
      if (alarm != Watchdog::Alarm::None) {
        abort(startupAlarm(slowest.name(), slowest.report(), alarm, deadlines_, watchdog,
                           steadyClockMs()),
              slowest);
      }
      journal_.progress().advancing = watchdog.quietFor(steadyClockMs()) < deadlines_.stallMs / 2;
      turn();
      checkServices(true);
    }
    becomeReady(services_[front_]->report(),
                std::ranges::any_of(spec_.processes, [](const ProcessSpec& process) {
                  return process.ready.wanted;
                }));
  }

  static void add(Activity& sum, const Activity& one) {
    sum.steps += one.steps;
    sum.cpuMs += one.cpuMs;
    if (sum.toLoad == 0) std::tie(sum.loaded, sum.toLoad) = std::pair(one.loaded, one.toLoad);
  }

  void followStartup(const WorkReport& report) {
    // A log may say ready before the probes do.
    if (report.phase != "ready" && report.phase != "serving") journal_.enter(report.phase);
    if (report.ports.contains("PORT")) journal_.progress().port = report.ports.at("PORT");
  }

  void becomeReady(const WorkReport& server, bool proven) {
    Progress& progress = journal_.progress();
    followStartup(server);
    progress.ready = proven;
    progress.simulated = server.simulated;
    if (proven) {
      say(progress.port == 0 ? "ready" : "ready on port " + std::to_string(progress.port));
    }
  }

  void checkServices(bool trustsFatalLines) {
    const bool measuring = journal_.progress().measuring;
    const auto failing = [&](const WorkerHandle* service) {
      return service != nullptr && (service->ended() || service->report().serverGone ||
                                    (trustsFatalLines && service->report().doomed));
    };
    const auto first = std::ranges::find_if(services_, failing);
    if (first == services_.end()) return;
    const WorkerHandle* culprit = *first;
    // A moment more brings the exit code, the rest of the traceback, and word from the worker that
    // fell first.
    for (const int64_t until = steadyClockMs() + 300;
         steadyClockMs() < until && (services_.size() > 1 || !culprit->ended());) {
      turn(20);
    }
    const auto rank = [](const WorkReport& report) {
      return report.specific && report.finding.cause != "collective-error"
                 ? 2
                 : (report.finding.cause.empty() ? 1 : 0);
    };
    for (const WorkerHandle* service : services_) {
      if (failing(service) && rank(service->report()) > rank(culprit->report())) culprit = service;
    }
    abort(culprit->ended() && !culprit->report().ended
              ? workerLost(*culprit)
              : serviceEnded(culprit->name(), culprit->report(),
                             measuring || culprit->report().ready),
          *culprit);
  }

  void measure(size_t index) {
    const StepSpec& step = spec_.steps[index];
    if (index > 0 && !spec_.reset.empty()) runCommandOf(step, "reset", spec_.reset);
    workspace_->clearResults(step);
    runCommandOf(step, "client", step.command);
    if (!step.process.empty()) runCommandOf(step, "process", step.process);
    workspace_->keepResults(step);
    if (index + 1 == spec_.steps.size() || spec_.steps[index + 1].slot != step.slot) {
      journal_.progress().slotsDone = step.slot + 1;
    }
  }

  void runCommandOf(const StepSpec& step, const std::string& name, const std::string& command) {
    WorkerKind kind = WorkerKind::Client;
    if (name == "client" && spec_.scriptReady.wanted) kind = WorkerKind::Script;
    if (name == "client" && spec_.submitsJobs) kind = WorkerKind::Launcher;
    const size_t node = services_.empty() || name == "process" ? 0 : spec_.processes[front_].node;
    WorkOrder order = orderFor(kind, name, command, node, step.env);
    order.ready =
        kind == WorkerKind::Client ? ReadySpec{.stallMs = deadlines_.stallMs} : spec_.scriptReady;
    if (!services_.empty()) {
      for (const auto& [variable, port] : services_[front_]->report().ports) {
        order.env[variable] = std::to_string(port);
      }
    } else if (kind != WorkerKind::Launcher) {
      std::tie(order.firstPort, order.lastPort) = std::pair(spec_.firstPort, spec_.lastPort);
    }
    WorkerHandle& worker = launch(order, node);
    if (kind != WorkerKind::Client && order.ready.wanted) awaitScriptReady(worker, kind);
    if (!worker.ended()) {
      journal_.enter(name == "client" ? (step.eval ? "eval" : "benchmark") : name);
      journal_.progress().measuring = true;
      watchMeasurement(worker, step, order.ready.stallMs);
    }
    if (!worker.report().ended) abort(workerLost(worker), worker);
    const WorkReport& report = worker.report();
    if (name == "client" && services_.empty() && !report.lostPort.cause.empty()) {
      abort(portLost(report), worker);
    }
    // Scripts without `set -e` exit 0 whatever happened, and then only their log says why there is
    // no result.
    const bool barren = name == "client" && workspace_->lacksResults(step);
    const bool failed = report.exitCode != 0 || (barren && report.specific);
    if (barren) journal_.progress().suspect.lines = report.lastLines;
    callRoll(failed);
    if (failed) abort(commandFailed(name, report, kind, !services_.empty()), worker);
  }

  /// A client often ends just before its server's death would be reported, and with exit code 0.
  void callRoll(bool clientFailed) {
    ++rollCalls_;
    for (WorkerHandle* service : services_) service->signal({.rollCall = rollCalls_});
    const auto answered = [&](const WorkerHandle* service) {
      return service->report().rollCall == rollCalls_;
    };
    for (const int64_t start = steadyClockMs(); !services_.empty(); turn(15)) {
      checkServices(clientFailed);
      const int64_t waited = steadyClockMs() - start;
      if (waited > (clientFailed ? 400 : -1) &&
          (waited > 5000 || std::ranges::all_of(services_, answered))) {
        break;
      }
    }
    for (const WorkerHandle* service : services_) {
      if (!service->report().doomed) continue;
      journal_.progress().suspect = serviceEnded(service->name(), service->report(), true);
      journal_.progress().suspect.node = service->node();
    }
  }

  /// True while a launcher's jobs wait in Slurm's queue, when silence is no stall.
  bool followLauncher(WorkerHandle& launcher) {
    if (!spec_.submitsJobs) return false;
    const LauncherJobs jobs =
        readWire<LauncherJobs>(folder_.launcherJobs()).value_or(LauncherJobs{});
    if (std::exchange(launcherLogs_, jobs.logs) != jobs.logs) {
      launcher.signal({.follow = jobs.logs});
    }
    return jobs.waiting;
  }

  void awaitScriptReady(WorkerHandle& script, WorkerKind kind) {
    const ReadySpec& ready = spec_.scriptReady;
    journal_.enter("starting");
    for (Watchdog watchdog(steadyClockMs(), ready.stallMs, ready.limitMs);
         !script.report().ready && !script.ended(); turn()) {
      if (followLauncher(script)) {
        watchdog = Watchdog(steadyClockMs(), ready.stallMs, ready.limitMs);
      }
      followStartup(script.report());
      if (script.report().doomed) {
        abort(commandFailed(script.name(), script.report(), kind, false), script);
      }
      const auto alarm = watchdog.observe(steadyClockMs(), script.report().activity);
      if (alarm != Watchdog::Alarm::None) {
        abort(startupAlarm(script.name(), script.report(), alarm, ready, watchdog, steadyClockMs()),
              script);
      }
    }
    becomeReady(script.report(), script.report().ready);
  }

  /// A server that counts its tokens and owes answers must itself move: a waiting client may
  /// chatter for ever.
  [[nodiscard]] Activity activityOf(const WorkReport& client, const WorkReport& server) const {
    Activity activity = client.activity;
    if (server.countsTokens && server.owesAnswers && !server.serverGone) {
      activity.steps = services_.empty() ? server.served : 0;
    }
    for (const WorkerHandle* service : services_) add(activity, service->report().activity);
    return activity;
  }

  void watchMeasurement(WorkerHandle& client, const StepSpec& step, int64_t stallMs) {
    const int64_t patienceMs = std::min<int64_t>(stallMs / 2, 10'000);
    // A script stops its server before it sums up, so a lost listener is a failure only once the
    // script idles too.
    const int64_t summingMs = std::min<int64_t>(stallMs, 60'000);
    Watchdog summing(steadyClockMs(), summingMs, 0);
    for (Watchdog watchdog(steadyClockMs(), stallMs, 0); !client.ended(); turn()) {
      const int64_t now = steadyClockMs();
      if (followLauncher(client)) watchdog = Watchdog(now, stallMs, 0);
      const WorkReport& report = client.report();
      const WorkerHandle& server = services_.empty() ? client : *services_[front_];
      if (client.name() == "client" && server.report().ports.contains("PORT")) {
        journal_.progress().port = server.report().ports.at("PORT");
      }
      const bool stalled =
          stallMs > 0 &&
          watchdog.observe(now, activityOf(report, server.report())) != Watchdog::Alarm::None;
      if (!report.serverGone) summing = Watchdog(now, summingMs, 0);
      summing.observe(now, report.activity);
      const bool stranded = summing.idleFor(now) > summingMs && workspace_->lacksResults(step);
      const bool quiet = stallMs > 0 && watchdog.quietFor(now) > patienceMs;
      journal_.progress().advancing = stallMs == 0 || watchdog.quietFor(now) < stallMs / 2;
      checkServices(quiet);
      if (services_.empty() &&
          (report.serverGone ? report.doomed || stalled || stranded : report.doomed && quiet)) {
        abort(commandFailed(client.name(), report, WorkerKind::Script, false), client);
      }
      if (stalled) {
        abort(measurementStalled(server.report(), report, watchdog.quietFor(now)), server);
      }
    }
  }

  /// A worker that never reported its end fell with srun or the container, whose words are in the
  /// job's log.
  Failure workerLost(const WorkerHandle& worker) {
    const Fd log(open(folder_.log().c_str(), O_RDONLY | O_CLOEXEC));
    Failure failure = explainLog(log.get(), Patterns(spec_.patterns));
    if (failure.cause.empty()) failure = {"unknown", "transient"};
    failure.message =
        "lost contact with " + worker.name() + (failure.line.empty() ? "" : ": " + failure.line);
    return failure;
  }

  [[noreturn]] static void abort(Failure failure, const WorkerHandle& culprit) {
    failure.node = culprit.node();
    throw Abort{std::move(failure)};
  }

  void exchangeReports(int waitMs) {
    std::vector<pollfd> waits;
    for (const auto& worker : workers_) waits.push_back({worker.descriptor(), POLLIN, 0});
    poll(waits.data(), waits.size(), waitMs);
    for (auto& worker : workers_) worker.read();
    reapChildren();
  }

  void turn(int waitMs = 200) {
    if (!journal_.beat() || stopRequested()) throw Abort{};
    if (spec_.timeLimitMs > 0 && steadyClockMs() - startedAt_ > spec_.timeLimitMs) {
      throw Abort{{.cause = "slurm-abort",
                   .blame = "recipe",
                   .message = "the pool's time limit passed",
                   .advancing = journal_.progress().advancing}};
    }
    exchangeReports(waitMs);
  }

  void tearDown(bool succeeded) {
    Progress& progress = journal_.progress();
    Failure& failure = progress.failure;
    if (!succeeded) {
      // Slurm signals every process at once; ours may arrive just after a child has died of it.
      if (spec_.underSlurm) poll(nullptr, 0, 100);
      progress.interrupted = progress.interrupted || stopRequested();
      if (failure.phase.empty() || failure.phase == "ready" || failure.phase == "serving") {
        failure.phase = journal_.phase();
      }
      if (failure.node.empty() && !progress.nodes.empty()) failure.node = progress.nodes[0];
      say(progress.interrupted ? "told to stop"
                               : "failed (" + failure.cause + "): " + failure.message);
    }
    journal_.enter("teardown");
    // Saves the verdict and the finished slots first, in case the teardown itself is cut short.
    journal_.beat();
    const int64_t graceMs = succeeded ? 3000 : 700;
    for (auto& worker : workers_) {
      worker.signal(
          {.stop = true, .evidence = !succeeded, .graceMs = spec_.submitsJobs ? 10'000 : graceMs});
    }
    for (const int64_t until = steadyClockMs() + 30'000;
         steadyClockMs() < until && !std::ranges::all_of(workers_, [](const WorkerHandle& worker) {
           return worker.descriptor() < 0;
         });) {
      exchangeReports(100);
    }
    endDescendants(500);
    deviceLeases_.clear();
    try {
      if (workspace_) workspace_->keepArtifacts();
    } catch (const std::exception& error) {
      say(std::string("not every file could be kept: ") + error.what());
    }
    journal_.close();
  }

  AttemptFolder folder_;
  Spec spec_;
  Journal journal_;
  int64_t startedAt_ = steadyClockMs();
  Environment secrets_;
  std::unique_ptr<Workspace> workspace_;
  std::vector<Node> nodes_;
  std::vector<Fd> deviceLeases_;
  std::list<WorkerHandle> workers_;
  std::vector<WorkerHandle*> services_;  ///< by the index of their ProcessSpec; null until started
  /// For each process, the ports of those before it as they stood in its environment.
  std::vector<std::map<size_t, std::map<std::string, int>>> portsGiven_;
  size_t front_ = 0;
  int64_t rollCalls_ = 0;
  ReadySpec deadlines_;
  Strings launcherLogs_;
};

}  // namespace

int runAttempt(const AttemptFolder& folder) {
  adoptOrphans();
  catchStopSignals();
  auto spec = readWire<Spec>(folder.spec());
  if (spec && spec->format > kFolderFormat) {
    throw std::runtime_error("the spec has format " + std::to_string(spec->format) +
                             ", which is newer than this agent");
  }
  if (!spec) {
    throw std::runtime_error("cannot read " + folder.spec().string() +
                             "; is work-dir visible on this node?");
  }
  if (!folder.claim(spec->underSlurm ? currentEnvironment()["SLURM_JOB_ID"]
                                     : std::to_string(getpid()))) {
    say("the attempt is claimed already, so this job exits");
    return 0;
  }
  return AttemptRun(folder, std::move(*spec)).run() ? 0 : 1;
}

}  // namespace sweepd
