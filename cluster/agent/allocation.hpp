#pragma once

#include "cluster/agent/worker.hpp"

namespace sweepd {

struct Node {
  std::string name;
  std::string address;
  Strings devices;  ///< on the local back end
  std::string modelPath;
};

/// The nodes of this job, the agent's own first.
std::vector<Node> allocatedNodes(const Spec& spec);

/// The command that starts a worker on node `index`: through srun where that is another node or
/// pyxis is needed, and inside the container unless `onHost`.
Strings workerCommand(const Spec& spec, const std::string& agent, const std::string& workspace,
                      const Node& node, bool ownNode, bool onHost);

/// A running worker, as the agent sees it.
class WorkerHandle {
 public:
  WorkerHandle(const Strings& command, const WorkOrder& order, std::string node);

  /// Takes in what the worker has reported.
  void read();
  void signal(const WorkSignal& signal);
  [[nodiscard]] int descriptor() const { return reports_.get(); }
  /// The worker has ended all its processes, or has itself gone.
  [[nodiscard]] bool ended() const { return report_.ended || !reports_.valid(); }
  [[nodiscard]] const WorkReport& report() const { return report_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& node() const { return node_; }

 private:
  std::string name_;
  std::string node_;
  Fd orders_;
  Fd reports_;
  std::string unread_;
  WorkReport report_;
};

}  // namespace sweepd
