#include "daemon/tracking/tracker.hpp"

namespace sweepd {

std::optional<std::string> Tracker::call(const std::string& name,
                                         const std::function<void(Site&)>& action) {
  const SteadyTime startedAt = state_.steadyNow();
  std::optional<std::string> error;
  try {
    action(*state_.site(cluster_));
  } catch (const std::exception& thrown) {
    error = thrown.what();
  }
  state_.metrics().clusterCommand(cluster_, name, state_.steadyNow() - startedAt, !error);
  return error;
}

bool Tracker::callOrWarn(const std::string& name, const std::function<void(Site&)>& action) {
  const auto error = call(name, action);
  if (error) state_.log().warning(name + " failed: " + *error, {{"cluster", cluster_}});
  return !error;
}

void Tracker::askForReport() {
  std::shared_ptr<const ClusterReport> report;
  // A site may hide its nodes for good, so a failure is counted and not logged.
  call("report",
       [&](Site& site) { report = std::make_shared<const ClusterReport>(site.report()); });
  ClusterHealth health = state_.health(cluster_);
  health.report = std::move(report);
  state_.setHealth(cluster_, std::move(health));
}

}  // namespace sweepd
