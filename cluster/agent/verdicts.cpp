#include "cluster/agent/verdicts.hpp"

#include <csignal>

namespace sweepd {
namespace {

std::string inSeconds(int64_t milliseconds) {
  return std::to_string(milliseconds / 1000) + "." + std::to_string(milliseconds % 1000 / 100) +
         " s";
}

std::string howItEnded(const WorkReport& report) {
  if (report.ended) {
    return report.exitCode > 128 ? "died of signal " + std::to_string(report.exitCode - 128)
                                 : "exited with code " + std::to_string(report.exitCode);
  }
  return report.serverGone ? "stopped listening" : "reported a fatal error";
}

Failure withEvidence(Failure observed, const WorkReport& report, bool logDecides) {
  if (logDecides) {
    Failure named = report.finding;
    named.message = observed.message + ": " + named.message;
    return named;
  }
  observed.lines = report.finding.lines.empty() ? report.lastLines : report.finding.lines;
  observed.line = report.finding.line.empty() && !report.lastLines.empty() ? report.lastLines.back()
                                                                           : report.finding.line;
  return observed;
}

}  // namespace

Failure serviceEnded(const std::string& name, const WorkReport& report, bool afterReady) {
  Failure observed{"engine-crash", afterReady ? "transient" : "recipe",
                   name + " " + howItEnded(report) +
                       (afterReady ? " after it was ready" : " before it was ready")};
  if (report.ended && (report.exitCode == 126 || report.exitCode == 127)) {
    observed = {"bad-config", "recipe", observed.message};
  }
  // Nothing says that the recipe is at fault for a kill from outside.
  if (report.ended && report.exitCode == 128 + SIGKILL) observed.blame = "transient";
  return withEvidence(observed, report, report.specific);
}

Failure commandFailed(const std::string& name, const WorkReport& report, WorkerKind kind,
                      bool hasServer) {
  Failure observed{"unknown", "transient", name + " " + howItEnded(report)};
  if (kind == WorkerKind::Script && report.serverGone) {
    observed = {"engine-crash", "transient", "the script's server stopped listening"};
  }
  if (report.ended && (report.exitCode == 126 || report.exitCode == 127)) {
    observed = {"bad-config", "recipe", observed.message};
  }
  // With its server still up, a client's wrapper errors say nothing of the engine.
  const bool named =
      !hasServer && !report.finding.cause.empty() && report.finding.cause != "unknown";
  return withEvidence(observed, report, report.specific || named);
}

Failure portLost(const WorkReport& report) {
  Failure failure = report.lostPort;
  failure.message = "the server never got its port, so no result can be its own: " + failure.line;
  return failure;
}

Failure startupAlarm(const std::string& name, const WorkReport& report, Watchdog::Alarm alarm,
                     const ReadySpec& ready, const Watchdog& watchdog, int64_t now) {
  if (alarm == Watchdog::Alarm::LoadTooSlow) {
    return withEvidence(
        {"shared-storage", "transient",
         "at its rate the weights would be loaded after " + inSeconds(watchdog.projectedMs()) +
             ", past the limit of " + inSeconds(ready.limitMs)},
        report, false);
  }
  const bool stalled = alarm == Watchdog::Alarm::Stalled;
  Failure observed{
      "ready-timeout", "recipe",
      name + (stalled ? " made no progress for " + inSeconds(watchdog.quietFor(now))
                      : " was not ready within the limit of " + inSeconds(ready.limitMs))};
  if (!report.waitingFor.empty()) observed.message += "; " + report.waitingFor;
  if (report.wrongModel) observed.cause = "bad-config";
  observed.advancing = !stalled && watchdog.quietFor(now) < ready.stallMs;
  return withEvidence(observed, report, report.specific && !observed.advancing);
}

Failure measurementStalled(const WorkReport& server, const WorkReport& client, int64_t quietMs) {
  const std::string quiet = "nothing moved for " + inSeconds(quietMs);
  if (server.owesAnswers || server.doomed) {
    return withEvidence(
        {"engine-crash", "transient", "the server hangs: " + quiet + " with requests in flight"},
        server, server.specific);
  }
  return withEvidence(
      {"requests-failed", "transient", "the client hangs: " + quiet + " while the server was idle"},
      client, client.specific);
}

}  // namespace sweepd
