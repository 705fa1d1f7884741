#include "daemon/app/cluster_loop.hpp"

#include "daemon/dispatch/dispatch.hpp"

namespace sweepd {
namespace {

/// Looking at this host's processes costs little, and with no queue of jobs a longer wait would be
/// idle GPU time.
constexpr Duration kLocalPollGap = 200ms;
/// However often it is woken, a cluster is listed no more often than this.
constexpr Duration kLeastPollGap = 250ms;
/// Nodes change less often than jobs, and cost the controller more to list.
constexpr int64_t kPollsPerReport = 4;
constexpr Duration kLeastReportGap = 2s;
constexpr Duration kLongestReportGap = 20s;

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

  if (cluster->backend->schedules()) askForReportIfDue(*config);

  auto otherServedClusters = dispatch(state_);
  otherServedClusters.erase(cluster_);
  if (!otherServedClusters.empty()) state_.wakeups().wake();
  if (tracker_.submit()) return Duration::zero();

  const bool isThisHost = !cluster->backend->schedules() && !cluster->ssh;
  if (isThisHost && !tracker_.isIdle()) pollWithin(kLocalPollGap);
  const auto quickGap = tracker_.quickPolls().gapAt(state_.steadyNow());
  if (quickGap && !tracker_.isIdle()) pollWithin(std::max(*quickGap, kLeastPollGap));
  const SteadyTime dueAt =
      cluster->backend->schedules() ? std::min(nextPollAt_, nextReportAt_) : nextPollAt_;
  return dueAt - state_.steadyNow();
}

void ClusterLoop::askForReportIfDue(const Config& config) {
  const SteadyTime now = state_.steadyNow();
  if (now < nextReportAt_) return;
  nextReportAt_ =
      now + std::clamp(kPollsPerReport * config.pollInterval, kLeastReportGap, kLongestReportGap);
  if (!state_.health(cluster_).error) tracker_.askForReport();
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
