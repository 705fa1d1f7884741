#include "cluster/agent/run/meters.hpp"

#include "cluster/agent/node/gpu_tool.hpp"
#include "cluster/process/clock.hpp"

namespace sweepd::agent {
namespace {

constexpr Duration kLongestReadingWait = 5s;

/// The role of each GPU that the point uses, by node and then by position.
std::map<int64_t, std::map<int64_t, std::string>> usedGpusOf(const Spec& spec) {
  std::map<int64_t, std::map<int64_t, std::string>> used;
  for (const auto& process : spec.processes) {
    const std::vector<int64_t> nodes =
        process.program ? process.program->nodes : std::vector{process.node};
    for (const int64_t node : nodes) {
      for (const int64_t gpu : process.gpus) used[node][gpu] = process.role;
    }
  }
  if (!used.empty()) return used;
  for (int64_t node = 0; node < spec.nodes; ++node) {
    for (int64_t gpu = 0; gpu < spec.gpusPerNode; ++gpu) used[node][gpu] = "";
  }
  return used;
}

}  // namespace

Meters::Meters(const Spec& spec, Workers& workers, std::function<void()> pause)
    : pause_(std::move(pause)) {
  const bool measuresThroughput = !std::ranges::all_of(spec.steps, &StepSpec::eval);
  if (!measuresThroughput || spec.submitsJobs || !vendorOfTool()) return;
  for (const auto& [node, roles] : usedGpusOf(spec)) {
    Meter& meter = meters_.emplace_back();
    std::vector<int64_t> positions;
    for (const auto& [position, role] : roles) {
      positions.push_back(position);
      meter.roles.push_back(role);
    }
    meter.worker = &workers.start(workers.orders().forMeter(node, positions));
  }
}

void Meters::awaitReadings() {
  const Time wantedAfter = wallClock();
  const SteadyTime deadline = steadyClock() + kLongestReadingWait;
  const auto isAwaited = [&](const Meter& meter) {
    return meter.worker->state().isConnected && meter.worker->lastMeteredAt() < wantedAfter;
  };
  while (steadyClock() < deadline && std::ranges::any_of(meters_, isAwaited)) pause_();
}

void Meters::begin() {
  for (const auto& meter : meters_) meter.worker->takeEnergyLog();
  awaitReadings();
}

EnergyLog Meters::finish() {
  awaitReadings();
  EnergyLog log;
  for (const auto& meter : meters_) {
    EnergyLog ofNode = meter.worker->takeEnergyLog();
    for (size_t gpu = 0; gpu < ofNode.size(); ++gpu) ofNode[gpu].role = meter.roles.at(gpu);
    append(log, ofNode);
  }
  return log;
}

}  // namespace sweepd::agent
