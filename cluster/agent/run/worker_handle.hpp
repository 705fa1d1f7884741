#pragma once

#include "cluster/agent/decide/actions.hpp"

namespace sweepd::agent {

/// A running worker, as the agent sees it.
class WorkerHandle {
 public:
  WorkerHandle(const Strings& command, const WorkOrder& order, std::string node);

  /// Takes in what the worker has reported. Never blocks.
  void readReports();
  void signal(const WorkSignal& signal);

  [[nodiscard]] int descriptor() const { return reports_.get(); }
  [[nodiscard]] const WorkerState& state() const { return state_; }
  [[nodiscard]] const std::string& node() const { return node_; }

 private:
  WorkerState state_;
  std::string node_;
  Fd orders_;
  Fd reports_;
  std::string unread_;
};

}  // namespace sweepd::agent
