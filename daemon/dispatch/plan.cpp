#include "daemon/dispatch/plan.hpp"

#include <algorithm>
#include <set>

#include "daemon/dispatch/prerequisite_job.hpp"
#include "daemon/policy/quarantine.hpp"
#include "daemon/policy/routing.hpp"
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// A sweep of a thousand arms must not start a thousand processes on a login node.
constexpr int64_t kPrerequisitesPerCluster = 8;

using ArmOfSweep = std::pair<SweepId, Arm>;

ArmOfSweep armKeyOf(const Point& point) { return {point.sweep, point.spec.arm}; }

/// What a cluster's live attempts, and those planned so far, hold beside GPUs.
struct ClusterUse {
  int64_t prerequisites = 0;
  int64_t loading = 0;
  std::set<std::string> runnerNames;
};

/// One pool during a pass.
struct PoolPass {
  const Pool* pool = nullptr;
  std::vector<Quarantine> quarantines;
  std::map<SweepId, int64_t> gpusBySweep;
  std::map<SweepId, std::optional<Time>> lastTurns;
  /// The last point of each line that is dealt with.
  std::map<QueueLine, QueuePosition> done;
  /// Of the lines that may still get a turn.
  std::vector<QueueHead> heads;
  PoolWaits waits;
};

/// What offering a pool to a point came to.
enum class Offer {
  Decided,
  /// The point waits for something other than GPUs, so other lines may go first.
  Passed,
  Stopped,
};

WaitReason poolIsFull(const Pool& pool, const PoolLoad& load, int64_t gpus) {
  if (pool.maxGpus && passesLimit(load, gpus)) {
    return {WaitCode::PoolFull,
            fmt::format("the pool {} is at its `max-gpus` of {}: {} GPUs in use, {} more asked for",
                        pool.name, *pool.maxGpus, load.running, load.pending)};
  }
  const int64_t free = load.capacity - load.running;
  std::string text = fmt::format("the pool {} is full: {} of {} GPUs in use, {} more asked for",
                                 pool.name, load.running, load.capacity, load.pending);
  if (free > 0 && load.pending > 0) {
    text = fmt::format(
        "the pool {} already has jobs for {} GPUs waiting to start, and {} of {} in use", pool.name,
        load.pending, load.running, load.capacity);
  } else if (free > 0) {
    text = fmt::format("the pool {} has only {} of {} GPUs free", pool.name, free, load.capacity);
  }
  return {WaitCode::PoolFull, text};
}

class Planner {
 public:
  Planner(const FleetSnapshot& fleet, QueueView& queue, const Config& config, Time now)
      : fleet_(fleet),
        queue_(queue),
        config_(config),
        now_(now),
        lines_(queue.lines()),
        teams_(config, fleet.liveAttempts, fleet.recentUse, now) {
    for (const auto& [name, health] : fleet.clusters) {
      clusters_[name].runnerNames = health.busyRunnerNames;
    }
    for (const auto& attempt : fleet.liveAttempts) countOnCluster(attempt);
    for (const auto& pool : config.pools) pools_.push_back(startPass(pool));
    if (config.teams.empty()) return;
    for (const auto& line : lines_) plan_.teams[line.sweep] = queue.teamOf(line.sweep);
  }

  DispatchPlan run() && {
    // Free GPUs anywhere come before a place in any scheduler's queue.
    fill(Room::FreeGpus);
    fill(Room::SchedulerQueue);
    for (auto& pass : pools_) plan_.waits[pass.pool->name] = std::move(pass.waits);
    if (!config_.teams.empty()) plan_.ledger.emplace(std::move(teams_));
    return std::move(plan_);
  }

 private:
  void countOnCluster(const Attempt& attempt) {
    ClusterUse& use = clusters_[attempt.spec.cluster];
    if (const LauncherRun* launcher = attempt.launcher()) {
      use.runnerNames.insert(launcher->runnerName);
    }
    if (attempt.isConcluded() || attempt.isNodeCheck()) return;
    unconcluded_.insert(attempt.id);
    if (attempt.prerequisite() != nullptr) {
      ++use.prerequisites;
    } else if (!attempt.status.ready) {
      ++use.loading;
    }
  }

  [[nodiscard]] PoolPass startPass(const Pool& pool) const {
    PoolPass pass{.pool = &pool};
    if (pool.isScheduled()) pass.quarantines = fleet_.quarantinesOf(pool);
    PoolWaits& waits = pass.waits;
    waits.closed = reasonToClose(pool, fleet_);
    waits.usableNodes = fleet_.nodesOutsideQuarantine(pool);
    waits.load = fleet_.loadOf(pool);
    waits.obstacles = fleet_.obstaclesIn(pool);
    for (const auto& attempt : fleet_.liveAttempts) {
      if (attempt.spec.pool != pool.name || !attempt.holdsGpus()) continue;
      pass.gpusBySweep[attempt.spec.sweep] += attempt.status.gpus;
    }
    return pass;
  }

  void fill(Room room) {
    for (auto& pass : pools_) gatherHeads(pass, room);
    while (PoolPass* pass = choosePool()) giveTurn(*pass, room);
  }

  void gatherHeads(PoolPass& pass, Room room) {
    PoolWaits& waits = pass.waits;
    if (waits.closed || (room == Room::SchedulerQueue && !pass.pool->isScheduled())) return;
    waits.passed.clear();
    waits.stopped.reset();
    waits.tooLarge.reset();
    const int64_t smallestJob = pass.pool->exclusive ? pass.pool->gpusPerNode : 1;
    if (!hasRoom(waits.load, smallestJob, room)) {
      waits.stopped = poolIsFull(*pass.pool, waits.load, smallestJob);
      return;
    }

    for (const auto& line : lines_) {
      if (line.pools.has(pass.pool->name)) addHead(pass, line);
    }
  }

  /// The first that has heads, or null. Where a team's limit spans pools, it is the one with the
  /// most urgent head, or the first would use up that limit.
  PoolPass* choosePool() {
    const bool poolsCompete = std::ranges::any_of(
        config_.teams, [](const Team& team) { return team.maxGpus.has_value(); });
    std::vector<PoolPass*> candidates;
    std::vector<Contender> leaders;
    for (auto& pass : pools_) {
      if (pass.heads.empty()) continue;
      if (!poolsCompete) return &pass;
      const auto contenders = contendersOf(pass);
      const Contender& leader = contenders[chooseContender(contenders, now_, config_.policy)];
      candidates.push_back(&pass);
      leaders.push_back({leader.point, leader.priority, leader.waitingSince});
    }
    return candidates.empty() ? nullptr
                              : candidates[chooseContender(leaders, now_, config_.policy)];
  }

  void giveTurn(PoolPass& pass, Room room) {
    const size_t index = chooseContender(contendersOf(pass), now_, config_.policy);
    const QueueHead head = std::move(pass.heads[index]);
    pass.heads.erase(pass.heads.begin() + static_cast<ptrdiff_t>(index));
    // A decision on another line or pool may have dealt with it meanwhile.
    const Offer outcome =
        isAvailableTo(*pass.pool, head) ? offer(pass, queue_.pointAt(head), room) : Offer::Decided;
    if (outcome == Offer::Stopped) pass.heads.clear();
    if (outcome != Offer::Decided) return;
    pass.done[head.line] = head.position;
    addHead(pass, head.line);
  }

  /// Adds the line's first point that this pass has not dealt with.
  void addHead(PoolPass& pass, const QueueLine& line) {
    while (true) {
      const auto done = pass.done.find(line);
      const auto after = done == pass.done.end() ? std::nullopt : std::optional(done->second);
      auto head = queue_.next(line, after, pass.waits.usableNodes);
      if (!head) return;
      if (isAvailableTo(*pass.pool, *head)) return pass.heads.push_back(std::move(*head));
      pass.done[line] = head->position;
    }
  }

  [[nodiscard]] bool isAvailableTo(const Pool& pool, const QueueHead& head) const {
    const ArmOfSweep arm{head.line.sweep, head.arm};
    if (decidedPoints_.contains(head.position.point) || waitingArms_.contains(arm)) return false;
    const auto bound = poolOfArm_.find(arm);
    return bound == poolOfArm_.end() || bound->second == &pool;
  }

  /// One for each of its heads.
  std::vector<Contender> contendersOf(PoolPass& pass) {
    std::vector<Contender> contenders;
    contenders.reserve(pass.heads.size());
    for (const auto& head : pass.heads) {
      const SweepId sweep = head.line.sweep;
      if (!pass.lastTurns.contains(sweep)) {
        pass.lastTurns[sweep] = queue_.lastTurn(sweep, pass.pool->name);
      }
      const Time waitingSince = std::max(head.queuedAt, pass.lastTurns[sweep].value_or(Time()));
      contenders.push_back({head.position.point, head.position.priority, waitingSince,
                            pass.gpusBySweep[sweep],
                            teams_.standingOf(teamOf(sweep), pass.pool->name)});
    }
    return contenders;
  }

  [[nodiscard]] TeamName teamOf(SweepId sweep) const {
    return plan_.teams.contains(sweep) ? plan_.teams.at(sweep) : std::nullopt;
  }

  /// Once a team's next job has met a limit, its smaller ones wait too, or they would starve it.
  std::optional<TeamLimit> limitHoldingUp(const Pool& pool, const Point& head, int64_t gpus) {
    const TeamName team = teamOf(head.sweep);
    auto limit = teams_.limitPassedBy(team, pool.name, gpus);
    if (limit && !limit->isTooLow()) limitsMet_.push_back(*limit);
    const auto met = std::ranges::find_if(limitsMet_, [&](const TeamLimit& any) {
      return any.team == team && any.pool.value_or(pool.name) == pool.name;
    });
    if (!limit && met != limitsMet_.end()) limit = *met;
    return limit;
  }

  /// A job that waits for nodes to return keeps its place in the scheduler's queue. That is no gain
  /// where another pool can run it, or where it would use up its team's limit.
  bool avoidsPool(const Pool& pool, const Point& head, int64_t nodes) {
    if (!lacksWorkingNodes(pool, nodes, fleet_)) return false;
    const Team* team = config_.team(teamOf(head.sweep));
    return (team != nullptr && team->maxGpus) ||
           anyPoolCanRun(head.routing.pools, nodes, fleet_, config_);
  }

  Offer offer(PoolPass& pass, const Point& head, Room room) {
    const Pool& pool = *pass.pool;
    if (const auto damage = head.describeDamage()) return reject({head.id, *damage});
    const StoredLaunch& stored = queue_.launchOf(head);
    if (!stored.launch) return reject({head.id, stored.error});
    const Launch& launch = *stored.launch;

    Layout layout;
    try {
      layout = layoutOn(pool, launch, head.spec);
    } catch (const InputError& error) {
      return reject({.head = head.id, .reason = Misfit::on(pool, error).reason, .isMisfit = true});
    } catch (const std::exception& error) {
      return reject({head.id, std::string("its stored row cannot be used: ") + error.what()});
    }

    const int64_t gpus = gpusHeld(pool, layout);
    if (gpus > pass.waits.load.capacity) return letOthersPass(pass, head, tooFewNodesIn(pool));
    if (avoidsPool(pool, head, layout.nodes)) {
      return letOthersPass(
          pass, head,
          {WaitCode::Scheduler, "the pool " + pool.name + " has too few working nodes"});
    }
    if (const auto limit = limitHoldingUp(pool, head, gpus)) {
      return letOthersPass(pass, head, {WaitCode::Turn, limit->describe()});
    }
    if (!hasRoom(pass.waits.load, gpus, room)) {
      pass.waits.stopped = poolIsFull(pool, pass.waits.load, gpus);
      pass.waits.stopped->text += fmt::format("; its next job needs {}", gpus);
      pass.waits.tooLarge = head.id;
      return Offer::Stopped;
    }
    if (const auto outcome = awaitPrerequisites(pass, launch, head)) return *outcome;
    return startJob(pass, launch, head,
                    {.pool = &pool, .head = head.id, .nodeCount = layout.nodes, .gpus = gpus});
  }

  Offer reject(RejectPoint rejection) {
    decidedPoints_.insert(rejection.head);
    plan_.decisions.emplace_back(std::move(rejection));
    return Offer::Decided;
  }

  static Offer letOthersPass(PoolPass& pass, const Point& head, WaitReason reason) {
    pass.waits.passed[QueueLine::of(head)] = std::move(reason);
    return Offer::Passed;
  }

  /// Nothing when all have succeeded.
  std::optional<Offer> awaitPrerequisites(PoolPass& pass, const Launch& launch, const Point& head) {
    const Pool& pool = *pass.pool;
    auto prerequisites = prerequisitesOf(pool, launch, head);
    if (const auto check = queue_.storageCheckFor(pool.cluster, head.spec.row.model())) {
      prerequisites.push_back(*check);
    }
    for (const auto& prerequisite : prerequisites) {
      const auto latest = queue_.latestAttemptAt(prerequisite);
      if (latest && latest->is(AttemptState::Succeeded)) continue;

      const bool isUnderWay =
          startedPrerequisites_.contains(prerequisite) || (latest && !latest->isConcluded());
      if (!isUnderWay) {
        int64_t& running = clusters_[pool.cluster].prerequisites;
        if (running >= kPrerequisitesPerCluster) {
          return letOthersPass(
              pass, head,
              {WaitCode::Turn,
               fmt::format("the cluster {} already runs {} preflights and image imports",
                           pool.cluster, running)});
        }
        ++running;
        startedPrerequisites_.insert(prerequisite);
      }
      waitingArms_.insert(armKeyOf(head));
      plan_.decisions.emplace_back(AwaitPrerequisite{&pool, head.id, prerequisite, !isUnderWay});
      return Offer::Decided;
    }
    return std::nullopt;
  }

  Offer startJob(PoolPass& pass, const Launch& launch, const Point& head, StartJob start) {
    const Pool& pool = *pass.pool;
    ClusterUse& use = clusters_[pool.cluster];
    const auto maxLoading = config_.cluster(pool.cluster)->maxLoading;
    if (maxLoading && use.loading >= *maxLoading) {
      pass.waits.stopped = {WaitCode::Turn,
                            fmt::format("the cluster {} has reached its `max-loading` of {}",
                                        pool.cluster, *maxLoading)};
      return Offer::Stopped;
    }

    if (launch.submitsJobs) {
      const auto isFree = [&](const std::string& name) { return !use.runnerNames.contains(name); };
      const auto name = std::ranges::find_if(pool.runnerNames, isFree);
      if (name == pool.runnerNames.end()) {
        return letOthersPass(
            pass, head,
            {WaitCode::Turn, "every runner name of the pool " + pool.name + " is in use"});
      }
      start.runnerName = *name;
      use.runnerNames.insert(*name);
    } else if (pool.isScheduled()) {
      start.excludedNodes = nodesToExclude(head, {pool.nodes - start.nodeCount, pass.quarantines,
                                                  suspectsOf(fleet_.openSuspicions, pool.name)});
    }

    start.points = launch.shareServer ? pointsSharingServerWith(head) : std::vector{head.id};
    decidedPoints_.insert(start.points.begin(), start.points.end());
    // An arm stays on one pool, so that its curve is comparable.
    poolOfArm_[armKeyOf(head)] = &pool;
    ++use.loading;
    pass.waits.load.pending += start.gpus;
    pass.gpusBySweep[head.sweep] += start.gpus;
    pass.lastTurns[head.sweep] = now_;
    teams_.take(teamOf(head.sweep), pool.name, start.gpus, now_);
    plan_.decisions.emplace_back(std::move(start));
    return Offer::Decided;
  }

  std::vector<PointId> pointsSharingServerWith(const Point& head) {
    std::vector<PointId> points;
    for (const auto& point : queue_.armOf(head)) {
      const bool earlierJobIsEnding =
          point.status.attempt && unconcluded_.contains(*point.status.attempt);
      const bool isFree = point.is(PointState::Queued) && !point.status.heldForCanary &&
                          !earlierJobIsEnding && !decidedPoints_.contains(point.id);
      const bool runsTheSame = point.spec.launch == head.spec.launch && point.damaged.empty();
      if (point.id == head.id || (isFree && runsTheSame)) points.push_back(point.id);
    }
    return points;
  }

  const FleetSnapshot& fleet_;
  QueueView& queue_;
  const Config& config_;
  Time now_;
  std::vector<QueueLine> lines_;
  std::set<AttemptId> unconcluded_;

  // What the decisions so far would change.
  TeamLedger teams_;
  std::vector<TeamLimit> limitsMet_;
  std::vector<PoolPass> pools_;
  std::map<std::string, ClusterUse> clusters_;
  std::set<PointId> decidedPoints_;
  std::set<ArmOfSweep> waitingArms_;
  std::map<ArmOfSweep, const Pool*> poolOfArm_;
  std::set<Prerequisite> startedPrerequisites_;
  DispatchPlan plan_;
};

}  // namespace

WaitReason tooFewNodesIn(const Pool& pool) {
  return {WaitCode::Quarantine, "the pool " + pool.name + " has too few nodes outside quarantine"};
}

DispatchPlan planDispatch(const FleetSnapshot& fleet, QueueView& queue, const Config& config,
                          Time now) {
  return Planner(fleet, queue, config, now).run();
}

}  // namespace sweepd
