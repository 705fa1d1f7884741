#include "daemon/policy/forecast.hpp"

#include <deque>
#include <functional>
#include <set>

namespace sweepd {
namespace {

/// A job between its dispatch and its end.
struct PlacedJob {
  const ForecastJob* job = nullptr;
  TeamName team;
  int64_t gpus = 0;
  Time notBefore;
};

struct ComesFirstInLine {
  bool operator()(const ForecastJob* a, const ForecastJob* b) const {
    return std::pair(-a->priority, a) < std::pair(-b->priority, b);
  }
};

using Line = std::set<const ForecastJob*, ComesFirstInLine>;

/// One sweep's part in one pool.
struct SweepInPool {
  const ForecastSweep* sweep = nullptr;
  const TeamStanding* team = nullptr;
  int64_t gpusHeld = 0;
  Time lastTurn;
};

struct ReplayedPool {
  const Pool* pool = nullptr;
  /// Nothing will start there as things are. Its queue is still played, for its order.
  bool isStuck = false;
  PoolLoad load;
  std::map<SweepId, SweepInPool> sweeps;
  std::vector<std::pair<Line*, SweepInPool*>> lines;
  std::deque<PlacedJob> pending;
};

class Replay {
 public:
  Replay(const ForecastInputs& inputs, TeamLedger teams, const Policy& policy, Time now)
      : inputs_(inputs), teams_(std::move(teams)), policy_(policy), now_(now) {
    for (const auto& pool : inputs.pools) addPool(pool);
    for (const auto& job : inputs.queued) addQueued(job);
    for (const auto& dispatched : inputs.dispatched) addDispatched(dispatched);
  }

  Forecast run() && {
    while (true) {
      for (auto& pool : pools_) fill(pool, Room::FreeGpus);
      for (auto& pool : pools_) {
        if (pool.pool->isScheduled()) fill(pool, Room::SchedulerQueue);
        startPending(pool);
      }
      if (events_.empty() && held_.empty()) break;
      if (events_.empty()) {
        releaseSweep(held_.begin()->first);
      } else {
        takeNextEvents();
      }
    }
    for (const auto& [sweep, jobs] : jobsLeft_) {
      if (jobs > 0) forecast_.sweeps[sweep].finishAt.reset();
    }
    return std::move(forecast_);
  }

 private:
  void addPool(const ForecastPool& given) {
    const Pool& pool = *given.pool;
    const bool isStuck = given.isClosed || given.workingNodes <= 0;
    const int64_t nodes = isStuck ? pool.nodes : given.workingNodes;
    pools_.push_back({.pool = &pool,
                      .isStuck = isStuck,
                      .load = {.capacity = nodes * pool.gpusPerNode, .limit = pool.maxGpus}});
  }

  SweepInPool& partOf(SweepId id, ReplayedPool& pool) {
    SweepInPool& part = pool.sweeps[id];
    if (part.sweep != nullptr || !inputs_.sweeps.contains(id)) return part;
    const std::string& name = pool.pool->name;
    part.sweep = &inputs_.sweeps.at(id);
    part.team = teams_.standingOf(part.sweep->team, name);
    if (part.sweep->lastTurns.contains(name)) part.lastTurn = part.sweep->lastTurns.at(name);
    return part;
  }

  Line& lineOf(const ForecastJob& job) {
    const auto bound = poolsOfArm_.find({job.sweep, job.arm});
    const EligiblePools& eligible = bound == poolsOfArm_.end() ? job.pools : bound->second;
    const auto [line, isNew] = lines_.try_emplace({job.sweep, eligible});
    if (!isNew) return line->second;
    const bool hasOpenPool = std::ranges::any_of(pools_, [&](const ReplayedPool& pool) {
      return eligible.has(pool.pool->name) && !pool.isStuck;
    });
    for (auto& pool : pools_) {
      if (!eligible.has(pool.pool->name) || (pool.isStuck && hasOpenPool)) continue;
      pool.lines.emplace_back(&line->second, &partOf(job.sweep, pool));
    }
    return line->second;
  }

  void addQueued(const ForecastJob& job) {
    ++jobsLeft_[job.sweep];
    if (job.pools.names().size() > 1) unboundArms_[{job.sweep, job.arm}].push_back(&job);
    if (job.heldForCanary) {
      held_[job.sweep][job.arm].push_back(&job);
    } else {
      lineOf(job).insert(&job);
    }
  }

  void addDispatched(const DispatchedJob& dispatched) {
    const ForecastJob& job = dispatched.job;
    if (!job.points.empty()) ++jobsLeft_[job.sweep];
    const auto pool = std::ranges::find(pools_, dispatched.pool,
                                        [](const ReplayedPool& any) { return any.pool->name; });
    if (pool == pools_.end()) return;
    const PlacedJob placed{&job, dispatched.team, dispatched.gpusHeld,
                           dispatched.expectedStart.value_or(now_)};
    partOf(job.sweep, *pool).gpusHeld += placed.gpus;
    if (dispatched.startedAt) return start(*pool, placed, *dispatched.startedAt, true);
    pool->load.pending += placed.gpus;
    pool->pending.push_back(placed);
    if (placed.notBefore > now_) events_.emplace(placed.notBefore, [] {});
  }

  void fill(ReplayedPool& pool, Room room) {
    while (hasRoom(pool.load, pool.pool->gpusHeld(1, 1), room)) {
      Line* line = chooseLine(pool);
      if (line == nullptr) return;
      const ForecastJob& job = **line->begin();
      const int64_t gpus = pool.pool->gpusHeld(job.nodes, job.gpus);
      if (!hasRoom(pool.load, gpus, room)) return;
      line->erase(line->begin());
      dispatch(pool, job, gpus);
    }
  }

  /// Null when none may go.
  Line* chooseLine(ReplayedPool& pool) {
    std::vector<Contender> contenders;
    std::vector<Line*> lines;
    for (const auto& [line, part] : pool.lines) {
      if (line->empty()) continue;
      const ForecastJob& job = **line->begin();
      const int64_t gpus = pool.pool->gpusHeld(job.nodes, job.gpus);
      if (gpus > pool.load.capacity) continue;
      if (part->team != nullptr && teams_.limitPassedBy(part->sweep->team, pool.pool->name, gpus))
        continue;
      contenders.push_back({job.points.front(), job.priority,
                            std::max(job.queuedAt, part->lastTurn), part->gpusHeld, part->team});
      lines.push_back(line);
    }
    return lines.empty() ? nullptr : lines[chooseContender(contenders, now_, policy_)];
  }

  /// An arm stays on the pool of its first job.
  void bindArm(const ForecastJob& first, const Pool& pool) {
    const auto arm = unboundArms_.extract({first.sweep, first.arm});
    if (arm.empty()) return;
    std::vector<const ForecastJob*> inLine;
    for (const ForecastJob* job : arm.mapped()) {
      if (lineOf(*job).erase(job) > 0) inLine.push_back(job);
    }
    poolsOfArm_[arm.key()] = EligiblePools::only(pool.name);
    for (const ForecastJob* job : inLine) lineOf(*job).insert(job);
  }

  void dispatch(ReplayedPool& pool, const ForecastJob& job, int64_t gpus) {
    SweepInPool& part = partOf(job.sweep, pool);
    part.gpusHeld += gpus;
    part.lastTurn = now_;
    teams_.take(part.sweep->team, pool.pool->name, gpus, now_);
    pool.load.pending += gpus;
    pool.pending.push_back({&job, part.sweep->team, gpus, now_});
    bindArm(job, *pool.pool);

    int64_t position = 0;
    for (const auto& [pools, count] : dispatchedByPools_) {
      if (pools.overlaps(job.pools)) position += count;
    }
    for (const PointId point : job.points)
      forecast_.points[point] = {.position = ++position, .gpusHeld = gpus};
    dispatchedByPools_[job.pools] += std::ssize(job.points);
  }

  void startPending(ReplayedPool& pool) {
    while (!pool.pending.empty()) {
      const PlacedJob next = pool.pending.front();
      // One that is larger than what works now is passed by all others.
      const bool isTooLarge = next.gpus > pool.load.capacity;
      const bool canStart =
          pool.load.running + next.gpus <= pool.load.capacity && next.notBefore <= now_;
      if (!isTooLarge && !canStart) return;
      pool.pending.pop_front();
      pool.load.pending -= next.gpus;
      if (!isTooLarge) start(pool, next, now_, !pool.isStuck);
    }
  }

  /// Without `isReal`, it only makes room for the next in order.
  void start(ReplayedPool& pool, const PlacedJob& placed, Time at, bool isReal) {
    const ForecastJob& job = *placed.job;
    const Time endsAt = std::max(now_, at + job.length);
    pool.load.running += placed.gpus;
    events_.emplace(endsAt, [this, &pool, placed] { end(pool, placed); });
    if (held_.contains(job.sweep) && !inputs_.sweeps.at(job.sweep).awaitsCanary) {
      events_.emplace(std::clamp(at + job.startup, now_, endsAt),
                      [this, &job] { releaseArm(job.sweep, job.arm); });
    }
    if (!isReal || job.points.empty()) return;

    for (const PointId point : job.points) forecast_.points[point].startAt = at;
    SweepForecast& sweep = forecast_.sweeps[job.sweep];
    sweep.startAt = std::min(sweep.startAt.value_or(at), at);
    sweep.finishAt = std::max(sweep.finishAt.value_or(endsAt), endsAt);
    --jobsLeft_[job.sweep];
  }

  void end(ReplayedPool& pool, const PlacedJob& placed) {
    const SweepId sweep = placed.job->sweep;
    pool.load.running -= placed.gpus;
    partOf(sweep, pool).gpusHeld -= placed.gpus;
    teams_.giveBack(placed.team, pool.pool->name, placed.gpus);
    if (held_.contains(sweep) && inputs_.sweeps.at(sweep).awaitsCanary) releaseSweep(sweep);
  }

  void releaseArm(SweepId sweep, const Arm& arm) {
    if (!held_.contains(sweep)) return;
    auto& arms = held_.at(sweep);
    for (const ForecastJob* job : arms[arm]) lineOf(*job).insert(job);
    arms.erase(arm);
    if (arms.empty()) held_.erase(sweep);
  }

  void releaseSweep(SweepId sweep) {
    while (held_.contains(sweep)) releaseArm(sweep, Arm(held_.at(sweep).begin()->first));
  }

  void takeNextEvents() {
    const Time next = events_.begin()->first;
    teams_.advance(next - now_);
    now_ = next;
    while (!events_.empty() && events_.begin()->first == now_)
      events_.extract(events_.begin()).mapped()();
  }

  const ForecastInputs& inputs_;
  TeamLedger teams_;
  const Policy& policy_;
  Time now_;
  std::vector<ReplayedPool> pools_;
  std::map<QueueLine, Line> lines_;
  std::map<std::pair<SweepId, Arm>, std::vector<const ForecastJob*>> unboundArms_;
  std::map<std::pair<SweepId, Arm>, EligiblePools> poolsOfArm_;
  std::map<SweepId, std::map<Arm, std::vector<const ForecastJob*>>> held_;
  std::multimap<Time, std::function<void()>> events_;
  std::map<EligiblePools, int64_t> dispatchedByPools_;
  std::map<SweepId, int64_t> jobsLeft_;  ///< that have not started
  Forecast forecast_;
};

}  // namespace

Forecast forecast(const ForecastInputs& inputs, TeamLedger teams, const Policy& policy, Time now) {
  return Replay(inputs, std::move(teams), policy, now).run();
}

}  // namespace sweepd
