#include "cluster/agent/run/recipe_nodes.hpp"

#include <fmt/format.h>
#include "cluster/agent/decide/port_plan.hpp"
#include "cluster/process/clock.hpp"

namespace sweepd::agent {

RecipeNodes::RecipeNodes(const Spec& spec, const RecipeSpec& recipe, Workers& workers, Wait wait)
    : spec_(spec), recipe_(recipe), wait_(std::move(wait)) {
  for (int64_t node = 0; node < spec.nodes; ++node) keepers_.push_back(&workers.startKeeper(node));
}

std::optional<RecipeNodes::Trouble> RecipeNodes::prepare() {
  if (auto trouble = leasePorts()) return trouble;
  for (const WorkerHandle* keeper : keepers_) {
    if (auto trouble = checkReport(*keeper)) return trouble;
  }
  return std::nullopt;
}

std::optional<RecipeNodes::Trouble> RecipeNodes::leasePorts() {
  const size_t shift = std::hash<std::string>()(spec_.token);
  std::set<int> refused;
  const WorkerHandle* lastRefuser = keepers_.front();
  // Each round that fails adds a port to those refused, so the rounds end.
  for (int64_t round = 1;; ++round) {
    auto plan = planPorts(recipe_.ports, {spec_.firstPort, spec_.lastPort}, refused, shift);
    if (!plan) {
      const std::string message =
          fmt::format("too few ports are free in {}-{}; widen the pool's `ports`", spec_.firstPort,
                      spec_.lastPort);
      return Trouble{Failure{Cause::PortInUse, Blame::Transient, message}, lastRefuser};
    }
    for (int64_t node = 0; node < spec_.nodes; ++node) {
      keepers_[node]->signal({.confirmation = round, .portsToHold = plan->portsByNode[node]});
    }
    const size_t refusedBefore = refused.size();
    for (const WorkerHandle* keeper : keepers_) {
      const WorkerState& state = keeper->state();
      while (state.report.confirmation != round && state.isConnected) wait_();
      if (!state.isConnected) return Trouble{.keeper = keeper};
      const std::set<int>& ofNode = state.report.keeper.refusedPorts;
      refused.insert(ofNode.begin(), ofNode.end());
      if (!ofNode.empty()) lastRefuser = keeper;
    }
    ports_ = std::move(plan->numbers);
    if (refused.size() == refusedBefore) return std::nullopt;
  }
}

std::optional<RecipeNodes::Trouble> RecipeNodes::checkReport(const WorkerHandle& keeper) const {
  const KeeperReport& report = keeper.state().report.keeper;
  if (report.ip.empty()) {
    const std::string where = recipe_.networkInterface.empty()
                                  ? "a default route"
                                  : "the interface " + recipe_.networkInterface;
    const std::string message = fmt::format(
        "the node has no IPv4 address on {}; set the pool's `network-interface`", where);
    return Trouble{Failure{Cause::BadConfig, Blame::Recipe, message}, &keeper};
  }
  if (recipe_.requiresPower && !report.powerError.empty()) {
    return Trouble{Failure{Cause::BadConfig, Blame::Recipe,
                           "the point requires power, and " + report.powerError},
                   &keeper};
  }
  return std::nullopt;
}

JobFacts RecipeNodes::facts() const {
  JobFacts facts{.ports = ports_, .token = spec_.token};
  for (const WorkerHandle* keeper : keepers_) facts.ips.push_back(keeper->state().report.keeper.ip);
  return facts;
}

std::vector<NodePower> RecipeNodes::finishSampling() const {
  const Time moment = wallClock();
  const SteadyTime deadline = steadyClock() + 5s;
  for (const auto& gpus : recipe_.powered) {
    const auto& samples = keepers_[gpus.node]->powerSamples();
    while (!samples.empty() && samples.back().at <= moment && steadyClock() < deadline) wait_();
  }
  std::vector<NodePower> nodes;
  for (const WorkerHandle* keeper : keepers_) {
    nodes.push_back({keeper->node(), keeper->powerSamples()});
  }
  return nodes;
}

}  // namespace sweepd::agent
