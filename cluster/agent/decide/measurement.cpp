#include "cluster/agent/decide/measurement.hpp"

#include "cluster/agent/decide/failures.hpp"
#include "recipes/base/phases.hpp"

namespace sweepd::agent {
namespace {

using FatalLines = ServiceMonitor::FatalLines;

std::string phaseOf(const Measurement::Plan& plan) {
  if (plan.part != StepPart::Client) return nameOf(plan.part);
  return plan.eval ? phases::kEval : phases::kBenchmark;
}

}  // namespace

Measurement::Measurement(Plan plan, SteadyTime now)
    : plan_(std::move(plan)),
      stage_(plan_.kind != WorkerKind::Client && plan_.ready.wanted ? Stage::AwaitingServer
                                                                    : Stage::Beginning),
      watchdog_(startupWatchdog(plan_.ready, now)),
      sinceServerStopped_(now, summingUpTime(), std::nullopt) {}

Actions Measurement::step(const Observation& seen) {
  if (monitor_.noticedFailure()) {
    return monitor_.step(seen, FatalLines::Ignored).value_or(Actions{});
  }

  if (seen.command->isUnpacking && !seen.command->hasEnded()) return awaitContainer(seen);

  // Each stage that is over hands on to the next within the step.
  Actions actions;
  if (std::exchange(wasUnpacking_, false) && stage_ == Stage::AwaitingServer) {
    actions.phases.emplace_back(phases::kStarting);
  }
  if (stage_ == Stage::AwaitingServer) awaitServer(seen, actions);
  if (stage_ == Stage::Beginning) begin(seen, actions);
  if (stage_ == Stage::Running && !seen.command->hasEnded()) watch(seen, actions);
  if (stage_ == Stage::Running && seen.command->hasEnded()) noteEnd(seen, actions);
  if (stage_ == Stage::ConfirmingServices) confirmServicesAlive(seen, actions);
  return actions;
}

Actions Measurement::awaitContainer(const Observation& seen) {
  wasUnpacking_ = true;
  watchdog_.excuseSilence(seen.now);
  return monitor_.step(seen, FatalLines::Ignored).value_or(Actions{.phases = {phases::kUnpack}});
}

void Measurement::awaitServer(const Observation& seen, Actions& actions) {
  const WorkerState& script = *seen.command;
  const WorkReport& report = script.report;
  followStartup(script, actions);
  if (report.server.ready || script.hasEnded()) {
    actions.readiness = {.proven = report.server.ready,
                         .simulated = report.server.answer.simulated};
    stage_ = Stage::Beginning;
    return;
  }
  if (report.log.showsFatalError) {
    actions.fault = {commandFailed(script, plan_.kind)};
    return;
  }
  if (seen.launcherJobsWait) watchdog_ = startupWatchdog(plan_.ready, seen.now);
  if (const auto alarm = watchdog_.observe(seen.now, report.activity)) {
    actions.fault = {startupAlarm(script, *alarm, plan_.ready, watchdog_, seen.now)};
  }
}

void Measurement::begin(const Observation& seen, Actions& actions) {
  stage_ = Stage::Running;
  if (seen.command->hasEnded()) return;
  actions.phases.push_back(phaseOf(plan_));
  actions.beginsMeasuring = true;
  watchdog_ = Watchdog(seen.now, plan_.ready.stall, std::nullopt);
}

Activity Measurement::activityOf(const Observation& seen, const WorkReport& server) const {
  Activity activity = seen.command->report.activity;
  // A waiting client may print for ever, so a server that counts tokens and owes answers must move.
  const bool serverMustMove =
      server.server.countsTokens && server.server.owesAnswers && !server.server.stoppedListening;
  if (serverMustMove) activity.steps = plan_.front ? 0 : server.server.served;
  for (const WorkerState* service : seen.services) addActivity(activity, service->report.activity);
  return activity;
}

/// A script stops its server before it sums up, so a lost listener is a failure only once the
/// script idles too.
bool Measurement::scriptIdlesWithoutServer(const Observation& seen) {
  const WorkReport& report = seen.command->report;
  if (!report.server.stoppedListening) {
    sinceServerStopped_ = Watchdog(seen.now, summingUpTime(), std::nullopt);
  }
  sinceServerStopped_.observe(seen.now, report.activity);
  return sinceServerStopped_.idleFor(seen.now) > summingUpTime() && seen.leftNoResult;
}

void Measurement::watch(const Observation& seen, Actions& actions) {
  const Duration stall = plan_.ready.stall;
  const WorkReport& client = seen.command->report;
  const WorkReport& server = plan_.front ? seen.services[*plan_.front]->report : client;
  if (plan_.part == StepPart::Client) actions.port = server.mainPort();
  if (seen.launcherJobsWait) watchdog_ = Watchdog(seen.now, stall, std::nullopt);

  const bool isWatched = stall > 0s;
  const bool stalled = isWatched && watchdog_.observe(seen.now, activityOf(seen, server));
  const Duration quiet = isWatched ? watchdog_.quietFor(seen.now) : 0s;
  const bool silenceConfirmsFatalLine = quiet > std::min<Duration>(stall / 2, 10s);
  actions.advancing = !isWatched || quiet < stall / 2;

  if (const auto failing = monitor_.step(
          seen, silenceConfirmsFatalLine ? FatalLines::Trusted : FatalLines::Ignored)) {
    actions.fault = failing->fault;
    actions.wait = failing->wait;
    return;
  }

  const bool idles = scriptIdlesWithoutServer(seen);
  const bool cannotFinish = client.server.stoppedListening
                                ? client.log.showsFatalError || stalled || idles
                                : client.log.showsFatalError && silenceConfirmsFatalLine;
  if (!plan_.front && cannotFinish) {
    actions.fault = {commandFailed(*seen.command, WorkerKind::Script)};
  } else if (stalled) {
    actions.fault = {measurementStalled(server, client, quiet), plan_.front};
  }
}

void Measurement::noteEnd(const Observation& seen, Actions& actions) {
  const WorkReport& report = seen.command->report;
  const bool isClient = plan_.part == StepPart::Client;
  if (seen.command->isLost()) {
    actions.fault = Fault{};
    return;
  }
  if (isClient && !plan_.front && report.log.lostPort) {
    actions.fault = {portLost(*report.log.lostPort)};
    return;
  }

  // Scripts without `set -e` exit 0 whatever happened, and then only their log says why there is no
  // result.
  const bool leftNoResult = isClient && seen.leftNoResult;
  commandFailed_ = report.exitCode != 0 || (leftNoResult && report.log.namesCause);
  if (leftNoResult) actions.clientLastLines = report.log.lastLines;
  actions.confirmation = plan_.confirmation;
  endedAt_ = seen.now;
  stage_ = Stage::ConfirmingServices;
}

/// A client often ends just before its server's death would be reported, and with exit code 0.
void Measurement::confirmServicesAlive(const Observation& seen, Actions& actions) {
  if (const auto failing =
          monitor_.step(seen, commandFailed_ ? FatalLines::Trusted : FatalLines::Ignored)) {
    actions.fault = failing->fault;
    actions.wait = failing->wait;
    return;
  }

  const Duration waited = seen.now - endedAt_;
  const bool allAnswered = std::ranges::all_of(seen.services, [&](const WorkerState* service) {
    return service->report.confirmation == plan_.confirmation;
  });
  const bool serverMayBeDying = plan_.front && commandFailed_ && waited <= 400ms;
  if (serverMayBeDying || (!allAnswered && waited <= 5s)) {
    actions.wait = 15ms;
    return;
  }

  for (size_t i = 0; i < seen.services.size(); ++i) {
    const WorkerState& service = *seen.services[i];
    if (service.report.log.showsFatalError) {
      actions.survivedFault = {serviceFailedAfterReady(service), i};
    }
  }
  if (commandFailed_) {
    actions.fault = {plan_.front ? clientFailed(*seen.command)
                                 : commandFailed(*seen.command, plan_.kind)};
  }
  actions.done = true;
}

}  // namespace sweepd::agent
