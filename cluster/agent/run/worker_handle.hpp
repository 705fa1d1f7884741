#pragma once

#include "cluster/agent/decide/actions.hpp"
#include "cluster/agent/worker/task_lines.hpp"
#include "cluster/process/child.hpp"

namespace sweepd::agent {

/// A running worker, as the agent sees it.
class WorkerHandle {
 public:
  /// A worker that is an MPI step has a node for each of its tasks.
  WorkerHandle(const Command& command, const WorkOrder& order, Strings nodes);

  /// Takes in what the worker has reported. Never blocks.
  void readReports();
  void signal(const WorkSignal& signal);

  [[nodiscard]] int descriptor() const { return reports_.get(); }
  [[nodiscard]] const WorkerState& state() const { return state_; }
  [[nodiscard]] const std::string& node() const;
  /// All that a keeper has reported.
  [[nodiscard]] const std::vector<PowerSample>& powerSamples() const { return powerSamples_; }

  /// What a meter has reported since the last call, for each of its GPUs.
  EnergyLog takeEnergyLog() { return std::exchange(energyLog_, {}); }
  [[nodiscard]] std::optional<Time> lastMeteredAt() const { return lastMeteredAt_; }

 private:
  void takeLine(const std::string& line);
  void keepSamples(std::vector<PowerSample> samples);
  void keepReadings(const std::vector<MeterReading>& readings);

  WorkerState state_;
  Strings nodes_;
  SteadyTime startedAt_;
  std::optional<TaskReports> tasks_;
  std::vector<PowerSample> powerSamples_;
  EnergyLog energyLog_;
  std::optional<Time> lastMeteredAt_;
  Fd orders_;
  Fd reports_;
  std::string unread_;
};

}  // namespace sweepd::agent
