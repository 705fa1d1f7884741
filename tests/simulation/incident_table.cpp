#include <iostream>

#include "recipes/base/format.hpp"
#include "tests/simulation/incident.hpp"

namespace sweepd::simulation {
namespace {

constexpr int kGpusPerNode = 8;

Conduct dyingIf(bool dies, Duration after, Cause cause, Blame blame) {
  return dies ? Conduct{.untilDeath = after, .death = {cause, blame}} : Conduct{};
}

std::vector<Incident> allIncidents() {
  const auto healthy = [](const Trial& /*trial*/) { return Conduct{}; };
  return {
      {"No fault", healthy},
      {"Out of memory at the lowest concurrency",
       [](const Trial& trial) {
         Conduct conduct = dyingIf(trial.tp == 8, 10min, Cause::GpuOutOfMemory, Blame::Recipe);
         // What its log shows. The baseline reads no log.
         conduct.death.isOfWeights = true;
         return conduct;
       }},
      {"Out of memory at the highest",
       [](const Trial& trial) {
         return dyingIf(trial.tp == 4 && trial.conc == 128, 10min, Cause::KvBudget, Blame::Recipe);
       }},
      {"Slow graph capture", [](const Trial& /*trial*/) { return Conduct{.untilReady = 75min}; }},
      {"Slow weights",
       [](const Trial& /*trial*/) { return Conduct{.untilReady = 267min, .loadsSlowly = true}; }},
      {"Hung client",
       [](const Trial& trial) {
         return Conduct{.clientHangs = trial.tp == 8 && trial.conc == 16 && trial.number == 1};
       }},
      {"Bad node",
       [](const Trial& trial) {
         return dyingIf(trial.node == "node1", 3s, Cause::DiskFull, Blame::Node);
       }},
      {"A push changes one arm", healthy, 120min},
      {"A missing mount",
       [](const Trial& /*trial*/) {
         return dyingIf(true, 5s, Cause::BadConfig, Blame::Transient);
       }},
      {"One arm's image has no shell",
       [](const Trial& trial) {
         return dyingIf(trial.tp == 4, 2min, Cause::ImageImport, Blame::Recipe);
       }},
      {"One arm's KV transfer fails",
       [](const Trial& trial) {
         return dyingIf(trial.tp == 4, 15min, Cause::KvTransfer, Blame::Recipe);
       }},
      {"One slow node",
       [](const Trial& trial) {
         return Conduct{.untilReady = trial.node == "node1" ? 75min : 10min};
       }},
  };
}

std::string cellOf(const Incident& incident, const Cost& cost) {
  const Duration useful = cost.results * (incident.conductOf({}).untilReady + kMeasureTime);
  const Seconds wasted =
      std::max(Duration::zero(), cost.nodeTime - useful - cost.outdated) * kGpusPerNode;
  const std::string outdated =
      cost.outdated > 0s
          ? fmt::format(" and {:.1f} h outdated", Seconds(cost.outdated) * kGpusPerNode / 1h)
          : "";
  return fmt::format("{:.1f} h{}, {} min, {}", wasted / 1h, outdated, cost.length / 1min,
                     cost.results);
}

}  // namespace

void printIncidents() {
  std::cout << "Simulated. Each cell: GPU-hours without a result, time to the sweep's end, results "
               "of 16.\n\n"
            << "| Incident | sweepd | Baseline | Baseline with fail-fast |\n|---|---|---|---|\n";
  for (const auto& incident : allIncidents()) {
    std::cout << fmt::format("| {} | {} | {} | {} |\n", incident.name,
                             cellOf(incident, costUnderSweepd(incident)),
                             cellOf(incident, costUnderBaseline(incident, false)),
                             cellOf(incident, costUnderBaseline(incident, true)));
  }
}

}  // namespace sweepd::simulation
