#include "daemon/dispatch/estimates.hpp"

#include "daemon/policy/forecast.hpp"
#include "store/queries/queue.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

/// Only for the order, where no point has ever run.
constexpr Duration kArbitraryLength = 30min;
/// Above those of all stored records.
constexpr int64_t kFirstPlannedId = int64_t{1} << 60U;

/// The sweep's one canary, or else each arm's, is not held.
std::vector<store::OpenPoint> asOpenPoints(const Sweep& sweep, const std::vector<Point>& planned,
                                           Time now) {
  std::map<Arm, int64_t> highestConc;
  for (const auto& point : planned) {
    int64_t& highest = highestConc[point.spec.arm];
    highest = point.status.source ? INT64_MAX : std::max(highest, point.spec.conc);
  }

  std::vector<store::OpenPoint> points;
  for (const auto& point : planned) {
    if (point.status.source) continue;
    const PointSpec& spec = point.spec;
    const bool armHasComeUp = highestConc.at(spec.arm) == INT64_MAX;
    const bool armHasCanary =
        sweep.spec.canary != CanaryMode::None && !spec.plan.sharesServer && !armHasComeUp;
    const bool isHeld = sweep.status.awaitsCanary
                            ? spec.canaryRank != 1
                            : armHasCanary && spec.conc < highestConc.at(spec.arm);
    points.push_back({.id = PointId(kFirstPlannedId + std::ssize(points)),
                      .pools = point.routing.pools,
                      .likeness = store::Likeness::of(spec),
                      .priority = point.status.priority,
                      .gpus = spec.gpus,
                      .nodes = point.routing.nodes,
                      .runsLeft = spec.plan.repeats,
                      .sharesServer = spec.plan.sharesServer,
                      .heldForCanary = isHeld,
                      .queuedAt = now});
  }
  return points;
}

class Estimator {
 public:
  Estimator(Database& db, const FleetSnapshot& fleet, const Config& config, Time now)
      : db_(db),
        fleet_(fleet),
        config_(config),
        now_(now),
        runTimes_(db),
        meanLength_(runTimes_.mean()) {
    for (const auto& pool : config.pools) {
      inputs_.pools.push_back(
          {&pool, fleet.workingNodes(pool), reasonToClose(pool, fleet).has_value()});
    }
    for (const auto& attempt : fleet.liveAttempts) {
      if (attempt.holdsGpus() && attempt.prerequisite() == nullptr) addAttempt(attempt);
    }
    for (const SweepState state : {SweepState::Running, SweepState::Queued}) {
      for (const auto& sweep : store::listSweeps(db, {.state = state}))
        addSweep(sweep, store::openPointsOf(db, sweep.id));
    }
  }

  void addSweep(const Sweep& sweep, const std::vector<store::OpenPoint>& points) {
    ForecastSweep& added = inputs_.sweeps[sweep.id];
    added = {sweep.spec.team, sweep.status.awaitsCanary};
    for (const auto& pool : config_.pools) {
      if (const auto turn = store::lastTurn(db_, sweep.id, pool.name))
        added.lastTurns[pool.name] = *turn;
    }
    estimate_.sweeps.try_emplace(sweep.id);
    sharedJobs_.clear();
    for (const auto& point : points) addPoint(sweep.id, point);
  }

  FleetEstimate finish() && {
    Forecast played =
        forecast(inputs_, TeamLedger(config_, fleet_.liveAttempts, fleet_.recentUse, now_),
                 config_.policy, now_);
    for (const auto& job : inputs_.queued) {
      addCost(job, 0s, played.points[job.points.front()].gpusHeld.value_or(gpusHeldBy(job)));
    }
    for (const auto& each : inputs_.dispatched)
      addCost(each.job, elapsed(each.startedAt.value_or(now_), now_), each.gpusHeld);
    for (auto& [point, expected] : played.points) forgetIfArbitrary(expected.startAt);
    for (auto& [sweep, estimate] : estimate_.sweeps) {
      estimate.times = played.sweeps[sweep];
      forgetIfArbitrary(estimate.times.startAt);
      forgetIfArbitrary(estimate.times.finishAt);
      if (estimate.pointsWithoutHistory > 0) estimate.times.finishAt.reset();
    }
    estimate_.points = std::move(played.points);
    return std::move(estimate_);
  }

 private:
  void forgetIfArbitrary(std::optional<Time>& time) const {
    if (time > now_ + (meanLength_ ? kBeyondForesight : 0s)) time.reset();
  }

  void addAttempt(const Attempt& attempt) {
    const AttemptStatus& status = attempt.status;
    DispatchedJob dispatched{.job = {.sweep = attempt.spec.sweep},
                             .team = attempt.spec.team,
                             .pool = attempt.spec.pool,
                             .gpusHeld = status.gpus};
    if (!attempt.isPending()) dispatched.startedAt = status.startedAt.value_or(now_);
    if (attempt.isHeld())
      dispatched.job.length =
          elapsed(status.startedAt.value_or(now_), status.heldUntil.value_or(now_));
    // Slurm reckons with our jobs' time limits, so it knows better only while others have all the
    // nodes.
    const Pool* pool = config_.pool(attempt.spec.pool);
    if (pool != nullptr && fleet_.loadOf(*pool).running == 0)
      dispatched.expectedStart = fleet_.listedStartOf(attempt);
    jobOfAttempt_[attempt.id] = inputs_.dispatched.size();
    inputs_.dispatched.push_back(std::move(dispatched));
  }

  /// The one that runs the point or will. Points that share a server have the same.
  ForecastJob& jobFor(const store::OpenPoint& point) {
    if (point.attempt && jobOfAttempt_.contains(*point.attempt))
      return inputs_.dispatched[jobOfAttempt_.at(*point.attempt)].job;
    size_t index = inputs_.queued.size();
    if (point.sharesServer)
      index = sharedJobs_.try_emplace(point.likeness.arm, index).first->second;
    if (index == inputs_.queued.size()) {
      inputs_.queued.push_back({.pools = point.pools,
                                .priority = point.priority,
                                .gpus = point.gpus,
                                .nodes = point.nodes,
                                .heldForCanary = point.heldForCanary,
                                .queuedAt = point.queuedAt});
    }
    return inputs_.queued[index];
  }

  void addPoint(SweepId sweep, const store::OpenPoint& point) {
    const auto known = runTimes_.of(point.likeness);
    const RunTime time = known.value_or(RunTime{.usual = meanLength_.value_or(kArbitraryLength)});
    // A point's repeats follow each other.
    const Duration length = time.usual * std::max<int64_t>(1, point.runsLeft);
    ForecastJob& job = jobFor(point);
    job.points.push_back(point.id);
    job.sweep = sweep;
    job.arm = point.likeness.arm;
    job.length += length;
    job.startup = time.startup;

    if (known) {
      job.lengthByHistory += length;
    } else {
      ++estimate_.sweeps.at(sweep).pointsWithoutHistory;
    }
  }

  void addCost(const ForecastJob& job, Duration soFar, int64_t gpus) {
    if (job.lengthByHistory == 0s) return;
    auto& cost = estimate_.sweeps.at(job.sweep).gpuTime;
    cost = cost.value_or(0s) + std::max(Duration::zero(), job.lengthByHistory - soFar) * gpus;
  }

  /// For a job that the forecast gave no pool: on the first of its own.
  [[nodiscard]] int64_t gpusHeldBy(const ForecastJob& job) const {
    for (const auto& name : job.pools.names()) {
      if (const Pool* pool = config_.pool(name)) return pool->gpusHeld(job.nodes, job.gpus);
    }
    return job.gpus;
  }

  Database& db_;
  const FleetSnapshot& fleet_;
  const Config& config_;
  Time now_;
  store::RunTimes runTimes_;
  std::optional<Duration> meanLength_;
  ForecastInputs inputs_;
  // Both give places in `inputs_`.
  std::map<AttemptId, size_t> jobOfAttempt_;
  std::map<Arm, size_t> sharedJobs_;
  FleetEstimate estimate_;
};

}  // namespace

FleetEstimate estimateFleet(Database& db, const FleetSnapshot& fleet, const Config& config,
                            Time now) {
  return Estimator(db, fleet, config, now).finish();
}

Estimate estimatePlan(Database& db, const FleetSnapshot& fleet, const Config& config, Time now,
                      const Sweep& sweep, const std::vector<Point>& points) {
  const auto open = asOpenPoints(sweep, points, now);
  if (open.empty()) return {.gpuTime = 0s, .times = {now, now}};
  Sweep planned = sweep;
  planned.id = SweepId(kFirstPlannedId);
  Estimator estimator(db, fleet, config, now);
  estimator.addSweep(planned, open);
  return std::move(estimator).finish().sweeps.at(planned.id);
}

}  // namespace sweepd
