#pragma once

#include <list>

#include "cluster/agent/decide/worker_command.hpp"
#include "cluster/agent/run/worker_handle.hpp"

namespace sweepd::agent {

/// All workers that an attempt has started.
class Workers {
 public:
  Workers(const Spec& spec, const Allocation& allocation)
      : spec_(spec),
        allocation_(allocation),
        services_(spec.processes.size()),
        serviceStates_(services_.size()) {}

  [[nodiscard]] Orders orders() const { return {spec_, allocation_, serviceStates_}; }
  WorkerHandle& start(const PlacedOrder& placed);
  WorkerHandle& startKeeper(size_t node);
  void startService(const ServiceStart& start);
  void signalServices(const WorkSignal& signal);

  /// Returns as soon as a worker has reported.
  void readReports(Duration longestWait);
  /// Returns once no descendant of the agent is left.
  void stopAll(const WorkSignal& signal);

  [[nodiscard]] const std::vector<const WorkerState*>& serviceStates() const {
    return serviceStates_;
  }
  [[nodiscard]] const WorkerHandle& service(size_t index) const { return *services_.at(index); }

  [[nodiscard]] const PlacedOrder& orderOf(const WorkerHandle& worker) const {
    return ordersGiven_.at(&worker);
  }

 private:
  void stopAndAwait(const std::vector<WorkerHandle*>& workers, const WorkSignal& signal);

  const Spec& spec_;
  const Allocation& allocation_;
  std::list<WorkerHandle> all_;
  std::map<const WorkerHandle*, PlacedOrder> ordersGiven_;
  std::vector<WorkerHandle*> keepers_;
  /// Both by the index of the ProcessSpec, and null until it has started.
  std::vector<WorkerHandle*> services_;
  std::vector<const WorkerState*> serviceStates_;
};

}  // namespace sweepd::agent
