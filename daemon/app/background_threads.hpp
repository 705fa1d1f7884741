#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "daemon/state/daemon_state.hpp"

namespace sweepd {

class BackgroundThreads {
 public:
  explicit BackgroundThreads(DaemonState& state) : state_(state) {}
  BackgroundThreads(const BackgroundThreads&) = delete;
  BackgroundThreads& operator=(const BackgroundThreads&) = delete;
  ~BackgroundThreads() { stop(); }

  /// Runs `step` on a thread of its own until the daemon stops. The thread rests for `pause`
  /// whenever `step` gives false, which says that it has nothing more to do.
  void repeat(const std::string& name, Duration pause, std::function<bool()> step);
  /// Waits for all of them, but for no cluster.
  void stop();

 private:
  void run(const std::string& name, Duration pause, const std::function<bool()>& step);

  DaemonState& state_;
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

}  // namespace sweepd
