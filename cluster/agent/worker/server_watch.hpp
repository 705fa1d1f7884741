#pragma once

#include <future>

#include "cluster/agent/worker/messages.hpp"

namespace sweepd::agent {

/// Watches the server among a worker's descendants: who listens, whether it is ready, and whether
/// it serves.
class ServerWatch {
 public:
  ServerWatch(const WorkOrder& order, int assignedPort, SteadyTime now)
      : ready_(order.ready),
        assignedPort_(assignedPort),
        mayMove_(order.kind == WorkerKind::Script),
        startedAt_(now),
        server_{.endpoint = {.port = assignedPort}} {}

  /// Never blocks.
  void look(SteadyTime now);
  /// The command's log says that a server listens there.
  void allowPorts(const std::set<int>& ports) { announcedPorts_ = ports; }
  void lookAgainAtOnce() { nextLook_ = {}; }

  /// Somebody else listens on the port that we were given, or on the one that we serve on. One
  /// sighting may be a socket of ours that closed between two reads of /proc, so it takes two.
  [[nodiscard]] bool sawStranger() const { return strangerSightings_ >= 2; }
  [[nodiscard]] bool strangerListensNow() const;
  [[nodiscard]] bool ready() const { return isReady_; }
  /// Adds to what `CommandOutput::describe` has filled in.
  void describe(WorkReport& report) const;

 private:
  struct OwnListener {
    Endpoint endpoint;
    pid_t holder = 0;
  };

  [[nodiscard]] bool isGuarded(int port) const {
    return port == assignedPort_ || (isReady_ && port == server_.endpoint.port);
  }
  /// One HTTP request to a socket of NCCL's can hang a start-up, so no other port is ever dialled.
  [[nodiscard]] bool mayHoldServer(int port) const;
  /// The assigned port first. None while a stranger listens.
  std::vector<OwnListener> findListeners();
  void takeReadyAnswers();
  void awaitReady(SteadyTime now);
  void takeCounters();
  void watchServing(SteadyTime now);

  ReadySpec ready_;
  int assignedPort_;
  bool mayMove_;  ///< a script may move its server to another port; a service must use its own
  SteadyTime startedAt_;
  SteadyTime nextLook_;
  OwnListener server_;
  std::set<int> announcedPorts_;
  int strangerSightings_ = 0;
  bool isReady_ = false;
  bool stoppedListening_ = false;
  ReadyAnswer answer_{"nothing of ours listens on its port"};
  std::map<int, std::future<ReadyAnswer>> readyProbes_;  ///< by port
  std::future<Counters> counterProbe_;
  Counters counters_{.answered = true};
  int64_t lastTokenCount_ = 0;
  bool mayHaveCounters_ = true;
  Traffic traffic_;
  int64_t steps_ = 0;
};

}  // namespace sweepd::agent
