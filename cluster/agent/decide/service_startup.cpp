#include "cluster/agent/decide/service_startup.hpp"

#include "cluster/agent/decide/failures.hpp"
#include "cluster/agent/decide/wiring.hpp"
#include "recipes/base/phases.hpp"

namespace sweepd::agent {
namespace {

bool hasPorts(const WorkerState* service) {
  return service != nullptr && !service->report.ports.empty();
}

}  // namespace

ServiceStartup::ServiceStartup(std::vector<ProcessSpec> processes, SteadyTime now)
    : processes_(std::move(processes)),
      deadlines_(commonDeadlines(processes_)),
      watchdog_(startupWatchdog(deadlines_, now)),
      portsGiven_(processes_.size()) {}

Actions ServiceStartup::step(const Observation& seen) {
  if (auto failing = monitor_.step(seen, ServiceMonitor::FatalLines::Trusted)) return *failing;

  Actions actions;
  Services services = seen.services;
  std::vector<WorkerState> justStarted(services.size());
  for (size_t i = 0; i < services.size(); ++i) {
    const auto start = startIfDue(services, i);
    if (!start) continue;
    actions.starts.push_back(*start);
    justStarted[i].name = processes_[i].name;
    services[i] = &justStarted[i];
  }

  const auto slowest = slowestService(services);
  if (!slowest) {
    declareReady(services, actions);
    return actions;
  }
  followStartup(*services[*slowest], actions);
  const bool isUnpacking = std::ranges::any_of(
      services, [](const WorkerState* any) { return any != nullptr && any->isUnpacking; });
  if (isUnpacking) watchdog_.excuseSilence(seen.now);
  if (isUnpacking != std::exchange(wasUnpacking_, isUnpacking)) {
    actions.phases.emplace_back(isUnpacking ? phases::kUnpack : phases::kStarting);
  }
  if (const auto alarm = watchdog_.observe(seen.now, activityUntilReady(services))) {
    actions.fault = {explainAlarm(services, *slowest, *alarm, seen.now), slowest};
    return actions;
  }
  actions.advancing = watchdog_.quietFor(seen.now) < deadlines_.stall / 2;
  return actions;
}

bool ServiceStartup::isUp(const Services& services, size_t index) const {
  const ProcessSpec& process = processes_[index];
  const bool isAwaited = process.ready.wanted && !process.ready.isAdvisory;
  if (!isAwaited) return process.program ? services[index] != nullptr : hasPorts(services[index]);
  return services[index] != nullptr && services[index]->report.server.ready;
}

bool ServiceStartup::mustWaitFor(const Services& services, size_t index, size_t other) const {
  const ProcessSpec& process = processes_[index];
  const WorkerState* started = services[other];

  // A frontend is not ready before its workers have joined, so for them it is enough that it
  // answers.
  const bool canJoinIt =
      started != nullptr && started->report.server.answer.awaitsWorkers && !process.role.empty();
  const bool comesAfterIt = contains(process.after, processes_[other].service);
  if (comesAfterIt && !isUp(services, other) && !canJoinIt) return true;
  // Programs know each other's ports before any of them starts.
  if (process.program) return false;

  const bool isItsLeader = process.rank > 0 && other == index - process.rank;
  const bool needsItsAddress =
      other < index && started != nullptr && processes_[other].service != process.service;
  return (isItsLeader || needsItsAddress) && !hasPorts(started);
}

bool ServiceStartup::holdsCurrentPorts(const Services& services, size_t index) const {
  return std::ranges::all_of(portsGiven_[index], [&](const auto& given) {
    const auto& [other, ports] = given;
    return ports == services[other]->report.ports;
  });
}

std::optional<ServiceStart> ServiceStartup::startIfDue(const Services& services, size_t index) {
  for (size_t other = 0; other < services.size(); ++other) {
    if (mustWaitFor(services, index, other)) return std::nullopt;
  }
  const bool isRunning = services[index] != nullptr;
  if (isRunning && holdsCurrentPorts(services, index)) return std::nullopt;

  const ProcessSpec& process = processes_[index];
  if (process.program) return ServiceStart{.service = index};
  const size_t leader = index - process.rank;
  for (size_t other = 0; other < index; ++other) {
    const bool isStartedLeader = services[other] != nullptr && processes_[other].rank == 0;
    const bool isKnownToIt = other == leader || processes_[other].service != process.service;
    if (isStartedLeader && isKnownToIt) portsGiven_[index][other] = services[other]->report.ports;
  }
  return ServiceStart{.service = index,
                      .isRestart = isRunning,
                      .leaderPorts = process.rank > 0 ? services[leader]->report.ports : Ports{}};
}

std::optional<size_t> ServiceStartup::slowestService(const Services& services) const {
  std::optional<size_t> slowest;
  for (size_t i = 0; i < services.size(); ++i) {
    if (services[i] == nullptr || isUp(services, i)) continue;
    if (!processes_[i].role.empty()) return i;
    if (!slowest) slowest = i;
  }
  for (size_t i = 0; slowest && i < services.size(); ++i) {
    const bool hasNotJoined = processes_[i].ready.isAdvisory && services[i] != nullptr &&
                              !services[i]->report.server.ready;
    if (hasNotJoined) return i;
  }
  return slowest;
}

Activity ServiceStartup::activityUntilReady(const Services& services) const {
  Activity sum;
  for (size_t i = 0; i < services.size(); ++i) {
    if (services[i] == nullptr) continue;
    const WorkReport& report = services[i]->report;
    if (!report.server.ready) {
      addActivity(sum, report.activity);
    } else if (processes_[i].ready.isAdvisory) {
      // It may answer before it has joined. Its finished loading bar must not hide another's.
      addActivity(sum, {.steps = report.activity.steps});
    }
  }
  return sum;
}

Failure ServiceStartup::explainAlarm(const Services& services, size_t slowest,
                                     Watchdog::Alarm alarm, SteadyTime now) const {
  Failure failure = startupAlarm(*services[slowest], alarm, deadlines_, watchdog_, now);
  if (!processes_[slowest].ready.isAdvisory) return failure;
  const auto counter = std::ranges::find_if(services, [](const WorkerState* service) {
    return service != nullptr && service->report.server.answer.awaitsWorkers;
  });
  if (counter != services.end()) {
    failure.message += "; " + (*counter)->report.server.answer.waitingFor.value_or("");
  }
  return failure;
}

void ServiceStartup::declareReady(const Services& services, Actions& actions) const {
  const WorkerState* front = services[frontProcess(processes_)];
  SWEEPD_CHECK(front != nullptr);
  const bool anyWasProbed = std::ranges::any_of(
      processes_, [](const ProcessSpec& process) { return process.ready.wanted; });
  followStartup(*front, actions);
  actions.readiness = {.proven = anyWasProbed, .simulated = front->report.server.answer.simulated};
  actions.done = true;
}

}  // namespace sweepd::agent
