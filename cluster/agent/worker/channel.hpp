#pragma once

#include "cluster/agent/worker/messages.hpp"

namespace sweepd::agent {

/// A worker's end of the pipes to its agent.
class Channel {
 public:
  Channel();

  /// Waits for the first line. Nothing when the agent has gone.
  std::optional<WorkOrder> receiveOrder();
  /// Takes in what the agent has sent. Never blocks.
  void receiveSignals();
  [[nodiscard]] const WorkSignal& signal() const { return signal_; }

  void reportAsTask(int64_t task) { task_ = task; }
  /// Sends at once when something important has changed, and otherwise once per `interval`.
  void send(const WorkReport& report, Duration interval);

 private:
  std::optional<std::string> nextLine();

  std::string unread_;
  bool isOpen_ = true;
  std::optional<int64_t> task_;
  WorkSignal signal_;
  WorkReport lastSent_;
  SteadyTime nextReport_;
};

}  // namespace sweepd::agent
