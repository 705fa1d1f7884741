#include "cluster/agent/run/workers.hpp"

#include <poll.h>

#include "cluster/process/clock.hpp"
#include "cluster/process/environment.hpp"
#include "cluster/process/family.hpp"

namespace sweepd::agent {
namespace {

std::optional<GpuVendor> findGpuVendor() {
  if (isOnPath("nvidia-smi")) return GpuVendor::Nvidia;
  if (isOnPath("amd-smi")) return GpuVendor::Amd;
  return std::nullopt;
}

}  // namespace

WorkerHandle& Workers::start(const PlacedOrder& placed) {
  const Strings command =
      workerCommand(spec_, allocation_, placed, ownExecutable(), findGpuVendor());
  return all_.emplace_back(command, placed.order, allocation_.nodes[placed.node].name);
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

void Workers::stopAll(const WorkSignal& signal) {
  for (auto& worker : all_) worker.signal(signal);
  const auto isConnected = [](const WorkerHandle& worker) { return worker.state().isConnected; };
  const SteadyTime deadline = steadyClock() + 30s;
  while (steadyClock() < deadline && std::ranges::any_of(all_, isConnected)) readReports(100ms);
  endDescendants(500ms);
}

}  // namespace sweepd::agent
