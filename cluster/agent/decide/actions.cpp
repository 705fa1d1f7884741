#include "cluster/agent/decide/actions.hpp"

#include "recipes/base/phases.hpp"

namespace sweepd::agent {

void followStartup(const WorkerState& worker, Actions& actions) {
  const WorkReport& server = worker.report;
  if (const auto& answer = server.server.answer.waitingFor) {
    actions.probeAnswer = worker.name + ": " + *answer;
  }
  // A log may say ready before the probes do.
  const auto& phase = server.log.phase;
  if (phase && !phases::showsServerIsUp(*phase)) actions.phases.push_back(*phase);
  actions.port = server.mainPort();
}

Watchdog startupWatchdog(const ReadySpec& deadlines, SteadyTime now) {
  return {now, deadlines.stall,
          deadlines.limit > 0s ? std::optional(deadlines.limit) : std::nullopt};
}

void addActivity(Activity& sum, const Activity& one) {
  sum.steps += one.steps;
  sum.cpuTime += one.cpuTime;
  if (sum.toLoad != 0) return;
  sum.loaded = one.loaded;
  sum.toLoad = one.toLoad;
}

}  // namespace sweepd::agent
