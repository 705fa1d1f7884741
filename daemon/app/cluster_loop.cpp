#include "daemon/app/cluster_loop.hpp"

#include "daemon/dispatch/dispatch.hpp"

namespace sweepd {
namespace {

/// Looking at this host's processes costs little, and with no queue of jobs a longer wait would be
/// idle GPU time.
constexpr Duration kLocalPollGap = 200ms;
/// However often it is woken, a cluster is listed no more often than this.
constexpr Duration kLeastPollGap = 250ms;

}  // namespace

Duration ClusterLoop::turn() {
  const auto config = state_.config();
  const Cluster* cluster = config->cluster(cluster_);
  // A later reload may bring it back.
  if (cluster == nullptr) return config->pollInterval;

  if (state_.steadyNow() >= nextPollAt_) {
    lastPollAt_ = state_.steadyNow();
    nextPollAt_ = lastPollAt_ + config->pollInterval;
    if (tracker_.poll()) pollWithin(kLeastPollGap);
  }

  auto otherServedClusters = dispatch(state_);
  otherServedClusters.erase(cluster_);
  if (!otherServedClusters.empty()) state_.wakeups().wake();
  if (tracker_.submit()) return Duration::zero();

  const bool isThisHost = !cluster->backend->schedules() && !cluster->ssh;
  if (isThisHost && !tracker_.isIdle()) pollWithin(kLocalPollGap);
  return nextPollAt_ - state_.steadyNow();
}

void ClusterLoop::noteWake() {
  if (!tracker_.isIdle()) pollWithin(kLeastPollGap);
}

void ClusterLoop::pollWithin(Duration gap) {
  nextPollAt_ = std::min(nextPollAt_, lastPollAt_ + gap);
}

bool RetentionTimer::takeTurn() {
  const SteadyTime now = state_.steadyNow();
  if (lastRunAt_ && now - *lastRunAt_ < state_.config()->retention.interval) return false;
  lastRunAt_ = now;
  return true;
}

void TidyingLoop::turn() {
  if (state_.config()->cluster(cluster_) == nullptr) return;
  keeper_.tidy();
  if (timer_.takeTurn()) keeper_.expire();
}

}  // namespace sweepd
