#pragma once

#include <future>

#include "cluster/agent/ports.hpp"
#include "cluster/agent/probe.hpp"
#include "cluster/agent/worker.hpp"
#include "cluster/process/family.hpp"

namespace sweepd {

/// Watches the server among a worker's descendants: who listens, whether it is ready, and whether
/// it serves.
class ServerWatch {
 public:
  /// A script may move its server to any port; a service must use the one it was given.
  ServerWatch(ReadySpec ready, int port, bool followsListener)
      : ready_(std::move(ready)),
        assignedPort_(port),
        endpoint_{"", port},
        follows_(followsListener),
        startedAt_(steadyClockMs()) {}

  /// Never blocks.
  void look(int64_t now, bool afresh);
  /// Somebody else listens on the port that we were given, or on the one that we serve on.
  [[nodiscard]] bool sawStranger() const { return strangerSightings_ >= 2; }
  [[nodiscard]] bool strangerListensNow() const;
  [[nodiscard]] bool ready() const { return isReady_; }
  void describe(WorkReport& report) const;

 private:
  struct Ours {
    Endpoint endpoint;
    pid_t holder;
  };
  [[nodiscard]] bool isGuarded(int port) const {
    return port == assignedPort_ || (isReady_ && port == endpoint_.port);
  }
  std::vector<Ours> findListeners();
  void awaitReady(int64_t now);
  void watchServing(int64_t now);

  ReadySpec ready_;
  int assignedPort_;
  Endpoint endpoint_;
  bool follows_;
  int64_t startedAt_;
  int64_t nextLook_ = 0;
  size_t turn_ = 0;
  pid_t holder_ = 0;
  int strangerSightings_ = 0;
  bool isReady_ = false;
  bool gone_ = false;
  ReadyAnswer answer_{"nothing of ours listens on its port"};
  std::future<ReadyAnswer> readyProbe_;
  std::future<Counters> counterProbe_;
  Counters counters_{.answered = true};
  bool hasCounters_ = true;
  Traffic traffic_;
  int64_t steps_ = 0;
};

}  // namespace sweepd
