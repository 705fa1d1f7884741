#include "cluster/agent/run/workers.hpp"

#include <poll.h>

#include "cluster/agent/node/gpu_tool.hpp"
#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"

namespace sweepd::agent {
namespace {

Strings nodesOfTasks(const PlacedOrder& placed, const Allocation& allocation) {
  if (!placed.program || placed.program->mpiTasks == 0) return {allocation.nodes[placed.node].name};
  const Program& program = *placed.program;
  Strings names;
  for (const int64_t node : program.nodes) {
    names.insert(names.end(), program.mpiTasks / program.nodes.size(), allocation.nodes[node].name);
  }
  return names;
}

}  // namespace

WorkerHandle& Workers::start(const PlacedOrder& placed) {
  Environment env = currentEnvironment();
  overlay(env, variablesForRuntime(placed.order));
  const Command command{workerCommand(spec_, allocation_, placed, ownExecutable(), vendorOfTool()),
                        std::move(env)};
  WorkerHandle& worker =
      all_.emplace_back(command, placed.order, nodesOfTasks(placed, allocation_));
  ordersGiven_[&worker] = placed;
  return worker;
}

WorkerHandle& Workers::startKeeper(size_t node) {
  return *keepers_.emplace_back(&start(orders().forKeeper(node)));
}

void Workers::startService(const ServiceStart& start) {
  WorkerHandle*& service = services_[start.service];
  if (start.isRestart) service->signal({.stop = true, .grace = 0s});
  service = &this->start(orders().forService(start));
  serviceStates_[start.service] = &service->state();
}

void Workers::signalServices(const WorkSignal& signal) {
  for (WorkerHandle* service : services_) service->signal(signal);
}

void Workers::readReports(Duration longestWait) {
  std::vector<pollfd> inputs;
  for (const auto& worker : all_) {
    if (worker.state().isConnected) inputs.push_back({worker.descriptor(), POLLIN, 0});
  }
  poll(inputs.data(), inputs.size(), static_cast<int>(longestWait.count()));
  for (auto& worker : all_) worker.readReports();
  reapChildren();
}

void Workers::stopAndAwait(const std::vector<WorkerHandle*>& workers, const WorkSignal& signal) {
  for (WorkerHandle* worker : workers) worker->signal(signal);
  const auto isConnected = [](const WorkerHandle* worker) { return worker->state().isConnected; };
  const SteadyTime deadline = steadyClock() + 30s;
  while (steadyClock() < deadline && std::ranges::any_of(workers, isConnected)) readReports(100ms);
}

void Workers::stopAll(const WorkSignal& signal) {
  std::vector<WorkerHandle*> others;
  for (auto& worker : all_) {
    if (!contains(keepers_, &worker)) others.push_back(&worker);
  }
  stopAndAwait(others, signal);
  // Ports and scratch folders are in use until then.
  stopAndAwait(keepers_, signal);
  endDescendants(500ms);
}

}  // namespace sweepd::agent
