#include "daemon/app/background_threads.hpp"

#include "cluster/process/child.hpp"

namespace sweepd {

void BackgroundThreads::repeat(const std::string& name, Duration pause,
                               std::function<bool()> step) {
  const std::scoped_lock lock(mutex_);
  if (state_.wakeups().isStopping()) return;
  threads_.emplace_back([this, name, pause, step = std::move(step)] { run(name, pause, step); });
}

void BackgroundThreads::stop() {
  state_.wakeups().stop();
  abandonCommands();
  // They are joined outside the lock, which a reload may be waiting for.
  std::vector<std::jthread> stopping;
  const std::scoped_lock lock(mutex_);
  stopping.swap(threads_);
}

void BackgroundThreads::run(const std::string& name, Duration pause,
                            const std::function<bool()>& step) {
  constexpr Duration kPauseAfterError = 1s;
  Wakeups& wakeups = state_.wakeups();
  std::string lastError;
  while (!wakeups.isStopping()) {
    try {
      if (!step()) wakeups.sleep(pause);
      lastError.clear();
    } catch (const std::exception& error) {
      if (lastError != error.what() && !wakeups.isStopping()) {
        state_.log().error(name + ": " + error.what());
      }
      lastError = error.what();
      wakeups.sleep(kPauseAfterError);
    }
  }
}

}  // namespace sweepd
