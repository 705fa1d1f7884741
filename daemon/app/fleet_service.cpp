#include "daemon/app/fleet_service.hpp"

#include "api/commands/refusal.hpp"
#include "daemon/app/audit.hpp"
#include "daemon/app/pool_status.hpp"
#include "daemon/config/reading.hpp"
#include "daemon/dispatch/stored_queue.hpp"
#include "daemon/dispatch/waits.hpp"
#include "daemon/retention/backups.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/fleet.hpp"

namespace sweepd {
namespace {

std::string describeScope(const HoldScope& scope) {
  return fmt::format("{} {}", scope.kind, scope.name);
}

void refuseUnknownScope(const Config& config, const HoldScope& scope) {
  const Strings names =
      scope.kind == HoldScope::Kind::Pool ? config.poolNames() : config.clusterNames();
  if (!contains(names, scope.name)) {
    const bool isCluster = contains(config.clusterNames(), scope.name);
    const std::string hint = isCluster ? "; that is a `cluster`" : suggestion(scope.name, names);
    throw Refusal(Status::NotFound,
                  fmt::format("there is no {} `{}`{}", scope.kind, scope.name, hint));
  }
}

const Pool& poolToQuarantineIn(const Config& config, const QuarantineOrder& order) {
  const Pool* pool = order.pool ? config.pool(*order.pool) : config.poolOfNode(order.node);
  if (pool == nullptr && order.pool) {
    throw Refusal(Status::NotFound, "there is no pool `" + *order.pool + "`");
  }
  if (pool == nullptr) {
    throw Refusal(Status::BadRequest, "say with `pool` which pool the node is in");
  }
  if (!pool->isScheduled()) {
    throw Refusal(Status::Conflict,
                  "the pool `" + pool->name + "` is this one host; pause it instead");
  }
  return *pool;
}

void refuseWhatTakesRestart(const Config& running, const Config& next) {
  if (next.stateDir != running.stateDir) {
    throw InputError("a change of `state-dir` takes a restart");
  }
  const bool listensAlike =
      next.api.address == running.api.address && next.api.port == running.api.port;
  if (!listensAlike || next.api.tls.has_value() != running.api.tls.has_value()) {
    throw InputError("a change of `listen`, or turning `tls` on or off, takes a restart");
  }
}

/// One snapshot and one plan serve all the points of a reply, and most replies need neither.
class Explanations {
 public:
  Explanations(Database& db, DaemonState& state)
      : db_(db), state_(state), config_(state.config()), now_(state.now()) {}

  WaitReason ofQueued(const Point& point) {
    return explainWait(
        point, [this]() -> const DispatchPlan& { return plan(); }, *config_, now_);
  }
  Strings ofPending(const Attempt& attempt) { return explainPending(attempt, fleet(), *config_); }

 private:
  const FleetSnapshot& fleet() {
    return fleet_ ? *fleet_ : fleet_.emplace(readFleet(db_, state_, *config_, now_));
  }

  const DispatchPlan& plan() {
    if (plan_) return *plan_;
    StoredLaunches launches(db_);
    StoredQueue queue(db_, launches, now_);
    return plan_.emplace(planDispatch(fleet(), queue, *config_, now_));
  }

  Database& db_;
  DaemonState& state_;
  std::shared_ptr<const Config> config_;
  Time now_;
  std::optional<FleetSnapshot> fleet_;
  std::optional<DispatchPlan> plan_;
};

}  // namespace

void FleetService::hold(const HoldScope& scope, HoldMode mode,
                        const std::optional<std::string>& reason, const Caller& caller) {
  const AuditedAction action{mode == HoldMode::Paused ? "pause" : "drain", describeScope(scope),
                             reason.value_or("")};
  writeAudited(state_, caller, action, [&](Transaction& transaction) {
    refuseUnknownScope(transaction.config(), scope);
    transaction.fleet().setHold(
        {.scope = scope, .mode = mode, .reason = reason.value_or("by " + caller.name)});
    if (mode != HoldMode::Draining) return;
    for (const auto& pool : transaction.config().pools) {
      if (scope.covers(pool.name, pool.cluster)) transaction.withdrawPending(pool.name);
    }
  });
}

void FleetService::resume(const HoldScope& scope, const Caller& caller) {
  writeAudited(state_, caller, {"resume", describeScope(scope)}, [&](Transaction& transaction) {
    refuseUnknownScope(transaction.config(), scope);
    transaction.fleet().clearHold(scope);
  });
}

/// A scheduler refuses every job that excludes a node which it does not know.
void FleetService::refuseUnknownNode(const Pool& pool, const std::string& node) {
  // An operator must be able to act during an outage. A wrong name is dropped when a job meets it.
  if (state_.health(pool.cluster).error) return;
  Strings nodes;
  try {
    nodes = state_.site(pool.cluster)->listNodes();
  } catch (const std::runtime_error& error) {
    return state_.log().warning(std::string("the node's name cannot be checked: ") + error.what(),
                                {{"node", node}});
  }
  if (contains(nodes, node)) return;
  throw Refusal(Status::NotFound, fmt::format("the cluster `{}` has no node `{}`{}", pool.cluster,
                                              node, suggestion(node, nodes)));
}

void FleetService::quarantine(const QuarantineOrder& order, const Caller& caller) {
  const auto config = state_.config();
  refuseUnknownNode(poolToQuarantineIn(*config, order), order.node);
  writeAudited(state_, caller, {"quarantine", "node " + order.node, order.reason},
               [&](Transaction& transaction) {
                 const Pool& pool = poolToQuarantineIn(transaction.config(), order);
                 Quarantine quarantine{
                     .pool = pool.name, .node = order.node, .reason = order.reason};
                 if (order.length) quarantine.until = transaction.now() + *order.length;
                 transaction.fleet().clearNode(pool.name, order.node);
                 transaction.fleet().setQuarantine(quarantine);
                 transaction.withdrawPending(pool.name);
               });
}

void FleetService::release(const std::string& node, const std::optional<std::string>& pool,
                           const Caller& caller) {
  writeAudited(state_, caller, {"release", "node " + node}, [&](Transaction& transaction) {
    auto quarantines = store::quarantines(transaction.db());
    std::erase_if(quarantines, [&](const Quarantine& any) {
      return any.node != node || (pool && any.pool != pool);
    });
    if (quarantines.empty()) throw Refusal(Status::NotFound, "no such node is in quarantine");
    for (const auto& quarantine : quarantines) transaction.fleet().clearNode(quarantine.pool, node);
  });
}

void FleetService::reload(const Caller& caller) {
  const std::scoped_lock turn(reloading_);
  const auto running = state_.config();
  Problems problems;
  Config next = loadConfig(running->file, problems);
  problems.throwIfErrors();
  refuseWhatTakesRestart(*running, next);

  // Everything that can refuse comes before anything that changes.
  const auto takeEffect = prepareReload_(next);
  state_.reconfigure(std::move(next), [&](Transaction& transaction) {
    audit(transaction, caller, {"reload", running->file});
  });
  takeEffect();
  state_.wakeups().wake();
}

std::string FleetService::backup(const Caller& caller) {
  const fs::path file = takeBackup(*state_.config(), state_.disk(), state_.now());
  state_.write([&](Transaction& transaction) { audit(transaction, caller, {"backup", file}); });
  return file;
}

std::shared_ptr<const ApiSettings> FleetService::settings() {
  const auto config = state_.config();
  return {config, &config->api};
}

std::vector<PoolStatus> FleetService::pools(Database& db) {
  const auto config = state_.config();
  return readPoolStatuses(db, readFleet(db, state_, *config, state_.now()), *config);
}

std::vector<TeamStatus> FleetService::teams(Database& db) {
  const auto config = state_.config();
  if (config->teams.empty()) return {};
  const TeamLedger ledger(*config, store::liveAttempts(db), {}, state_.now());
  std::vector<TeamStatus> statuses;
  for (const auto& team : config->teams) {
    statuses.push_back({team.name, team.weight, team.maxGpus, team.maxGpusByPool, team.maxPriority,
                        ledger.gpusHeldBy(team.name)});
  }
  return statuses;
}

PointForecast FleetService::forecast(Database& db, PointId point) {
  const auto estimate = recentEstimate_.with(db, db.get(point).sweep);
  return estimate->points.contains(point) ? estimate->points.at(point) : PointForecast();
}

Estimate FleetService::estimate(Database& db, const Sweep& sweep) {
  if (!sweep.isActive())
    return {.gpuTime = 0s, .times = {sweep.status.startedAt, sweep.status.endedAt}};
  Estimate estimate = recentEstimate_.with(db, sweep.id)->sweeps.at(sweep.id);
  const bool hasRun = sweep.status.gpuTime > GpuTime::zero();
  if (hasRun) estimate.times.startAt = sweep.status.startedAt;
  return estimate;
}

Estimate FleetService::estimate(Database& db, const Sweep& sweep,
                                const std::vector<Point>& points) {
  const auto config = state_.config();
  const Time now = state_.now();
  return estimatePlan(db, readFleet(db, state_, *config, now), *config, now, sweep, points);
}

WaitExplainer FleetService::explainWaits(Database& db) {
  const auto explanations = std::make_shared<Explanations>(db, state_);
  return {.ofQueued = [explanations](const Point& point) { return explanations->ofQueued(point); },
          .ofPending =
              [explanations](const Attempt& attempt) { return explanations->ofPending(attempt); }};
}

}  // namespace sweepd
