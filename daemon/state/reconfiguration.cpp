#include "daemon/state/reconfiguration.hpp"

#include <algorithm>

#include "daemon/policy/pool_changes.hpp"
#include "daemon/policy/routing.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/fleet.hpp"
#include "store/queries/queue.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

void renamePools(Transaction& transaction, const std::optional<std::string>& remembered) {
  auto clusters = remembered ? clustersInDescription(*remembered) : std::nullopt;
  if (!clusters) clusters = store::clustersByPool(transaction.db());
  for (const auto& rename : findPoolRenames(*clusters, transaction.config())) {
    transaction.fleet().renamePool(rename.from, rename.to);
    transaction.log(LogLevel::Info, "the pool " + rename.from + " is now called " + rename.to,
                    {{"pool", rename.to}});
  }
}

bool keepsItsRouting(Transaction& transaction, const Point& point) {
  const auto& launch = transaction.launches().of(point).launch;
  if (!launch || !point.damaged.empty()) return false;
  const auto outcome = reroutePoint(transaction.config(), *launch, point);
  const auto* routing = std::get_if<Routing>(&outcome);
  return routing != nullptr && *routing == point.routing;
}

/// `sample` stands for the points of its arm in its line, so a long queue is not read whole.
void rerouteArm(Transaction& transaction, const Point& sample) {
  if (keepsItsRouting(transaction, sample)) return;
  for (auto& point : store::pointsOfArm(transaction.db(), sample.sweep, sample.spec.arm)) {
    if (point.is(PointState::Queued)) transaction.rerouteOrFail(point);
  }
}

}  // namespace

void adoptPools(Transaction& transaction) {
  Database& db = transaction.db();
  const auto remembered = store::rememberedPools(db);
  const std::string description = describePools(transaction.config());
  if (remembered == description) return;

  renamePools(transaction, remembered);
  for (const auto& [line, length] : store::queueLines(db)) {
    for (const auto& sample : store::samplesOf(db, line)) {
      const auto error = transaction.isolated([&] { rerouteArm(transaction, sample); });
      if (error) {
        transaction.log(LogLevel::Error, "the point cannot be given a pool: " + *error,
                        {{"point", sample.id}});
      }
    }
  }
  transaction.fleet().rememberPools(description);
}

void refuseToAbandonJobs(Transaction& transaction, const Config& previous) {
  for (const auto& cluster : previous.clusters) {
    const Cluster* successor = transaction.config().cluster(cluster.name);
    if (successor != nullptr && isSameSite(*successor, cluster)) continue;
    if (store::liveAttemptsOn(transaction.db(), cluster.name).empty()) continue;
    throw InputError(
        "the cluster `" + cluster.name +
        "` still has jobs; drain it before removing it or changing its backend, ssh or work-dir");
  }
}

bool isSameSite(const Cluster& a, const Cluster& b) {
  return a.backend == b.backend && a.workDir == b.workDir && a.ssh == b.ssh;
}

}  // namespace sweepd
