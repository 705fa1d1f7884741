#include "cluster/agent/decide/failures.hpp"

#include <fmt/format.h>

#include <csignal>

#include "cluster/process/child.hpp"

namespace sweepd::agent {
namespace {

std::string tenthsOfSeconds(Duration duration) {
  return fmt::format("{}.{} s", duration / 1s, duration % 1s / 100ms);
}

std::string howItEnded(const WorkerState& worker) {
  const WorkReport& report = worker.report;
  if (!report.ended) {
    return worker.name +
           (report.server.stoppedListening ? " stopped listening" : " reported a fatal error");
  }
  constexpr int kLastSignal = 64;
  if (report.exitCode > kSignalExitBase && report.exitCode <= kSignalExitBase + kLastSignal) {
    return fmt::format("{} died of signal {}", worker.name, report.exitCode - kSignalExitBase);
  }
  return fmt::format("{} exited with code {}", worker.name, report.exitCode);
}

bool shellCouldNotRunIt(const WorkReport& report) {
  constexpr int kNotExecutable = 126;
  return report.ended && (report.exitCode == kNotExecutable || report.exitCode == kCouldNotStart);
}

Failure withLogLines(Failure observed, const LogReport& log) {
  const Failure finding = log.finding.value_or(Failure{});
  observed.lines = finding.lines.empty() ? log.lastLines : finding.lines;
  observed.line =
      finding.line.empty() && !log.lastLines.empty() ? log.lastLines.back() : finding.line;
  return observed;
}

Failure asLogFinds(const Failure& observed, Failure finding) {
  finding.message = observed.message + ": " + finding.message;
  return finding;
}

Failure unlessLogNamesCause(const Failure& observed, const LogReport& log) {
  if (log.namesCause && log.finding) return asLogFinds(observed, *log.finding);
  return withLogLines(observed, log);
}

Failure serviceFailed(const WorkerState& service, Blame blame, std::string_view when) {
  const WorkReport& report = service.report;
  Failure observed{Cause::EngineCrash, blame,
                   fmt::format("{} {} it was ready", howItEnded(service), when)};
  if (shellCouldNotRunIt(report)) observed = {Cause::BadConfig, Blame::Recipe, observed.message};
  // Nothing says that the recipe is at fault for a kill from outside.
  if (report.ended && report.exitCode == kSignalExitBase + SIGKILL) {
    observed.blame = Blame::Transient;
  }
  return unlessLogNamesCause(observed, report.log);
}

Failure observedEnd(const WorkerState& command, WorkerKind kind) {
  Failure observed{Cause::Unknown, Blame::Transient, howItEnded(command)};
  if (kind == WorkerKind::Script && command.report.server.stoppedListening) {
    observed = {Cause::EngineCrash, Blame::Transient, "the script's server stopped listening"};
  }
  if (shellCouldNotRunIt(command.report)) {
    return {Cause::BadConfig, Blame::Recipe, observed.message};
  }
  return observed;
}

}  // namespace

Failure serviceFailedAtStart(const WorkerState& service) {
  return serviceFailed(service, Blame::Recipe, "before");
}

Failure serviceFailedAfterReady(const WorkerState& service) {
  return serviceFailed(service, Blame::Transient, "after");
}

Failure clientFailed(const WorkerState& client) {
  // With its server still up, a client's wrapper errors say nothing of the engine.
  return unlessLogNamesCause(observedEnd(client, WorkerKind::Client), client.report.log);
}

Failure commandFailed(const WorkerState& command, WorkerKind kind) {
  const Failure observed = observedEnd(command, kind);
  const LogReport& log = command.report.log;
  if (log.finding && log.finding->cause != Cause::Unknown) {
    return asLogFinds(observed, *log.finding);
  }
  return unlessLogNamesCause(observed, log);
}

Failure portLost(Failure lostPort) {
  lostPort.message = "the server never got its port, so no result can be its own: " + lostPort.line;
  return lostPort;
}

Failure startupAlarm(const WorkerState& worker, Watchdog::Alarm alarm, const ReadySpec& deadlines,
                     const Watchdog& watchdog, SteadyTime now) {
  const LogReport& log = worker.report.log;
  const std::string limit = tenthsOfSeconds(deadlines.limit);
  if (alarm == Watchdog::Alarm::LoadTooSlow) {
    const std::string message =
        fmt::format("at its rate the weights would be loaded after {}, past the limit of {}",
                    tenthsOfSeconds(watchdog.projectedLoadTime()), limit);
    return withLogLines({.cause = Cause::SharedStorage, .message = message, .isOfWeights = true},
                        log);
  }

  const ReadyAnswer& answer = worker.report.server.answer;
  const Duration quiet = watchdog.quietFor(now);
  Failure observed{answer.servesWrongModel ? Cause::BadConfig : Cause::ReadyTimeout, Blame::Recipe};
  if (alarm == Watchdog::Alarm::Stalled) {
    observed.message =
        fmt::format("{} made no progress for {}", worker.name, tenthsOfSeconds(quiet));
  } else {
    observed.message = fmt::format("{} was not ready within the limit of {}", worker.name, limit);
    observed.advancing = quiet < deadlines.stall;
  }
  if (answer.waitingFor) observed.message += "; " + *answer.waitingFor;
  return observed.advancing ? withLogLines(observed, log) : unlessLogNamesCause(observed, log);
}

Failure measurementStalled(const WorkReport& server, const WorkReport& client, Duration quiet) {
  const std::string stall = "nothing moved for " + tenthsOfSeconds(quiet);
  if (server.server.owesAnswers || server.log.showsFatalError) {
    const std::string message = fmt::format("the server hangs: {} with requests in flight", stall);
    return unlessLogNamesCause({Cause::EngineCrash, Blame::Transient, message}, server.log);
  }
  const std::string message = fmt::format("the client hangs: {} while the server was idle", stall);
  return unlessLogNamesCause({Cause::RequestsFailed, Blame::Transient, message}, client.log);
}

}  // namespace sweepd::agent
