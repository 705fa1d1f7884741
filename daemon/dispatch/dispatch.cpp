#include "daemon/dispatch/dispatch.hpp"

#include <algorithm>

#include "daemon/dispatch/benchmark_job.hpp"
#include "daemon/dispatch/budgets.hpp"
#include "daemon/dispatch/check_jobs.hpp"
#include "daemon/dispatch/prerequisite_job.hpp"
#include "daemon/dispatch/stored_queue.hpp"
#include "daemon/dispatch/stranded_jobs.hpp"
#include "daemon/policy/time_limit.hpp"
#include "recipes/base/format.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/fleet.hpp"
#include "store/queries/queue.hpp"
#include "store/queries/run_times.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

/// Within the pool's `max-gpus`, beside `checks` others. A check takes a whole node, and always
/// fits an idle pool.
bool hasRoomForCheck(const Pool& pool, const FleetSnapshot& fleet, int64_t checks) {
  if (!pool.maxGpus) return true;
  const PoolLoad load = fleet.loadOf(pool);
  const int64_t taken = load.running + load.pending + checks * pool.gpusPerNode;
  return taken == 0 || taken + pool.gpusPerNode <= *pool.maxGpus;
}

/// Stores the decisions of one pass.
class DecisionWriter {
 public:
  DecisionWriter(DaemonState& state, Transaction& transaction)
      : state_(state), transaction_(transaction), db_(transaction.db()), runTimes_(db_) {}

  void commit(const Decision& decision) {
    const PointId id = std::visit([](const auto& any) { return any.head; }, decision);
    const auto error = transaction_.isolated([&] {
      Point head = db_.get(id);

      std::visit([&](const auto& any) { apply(any, head); }, decision);
    });
    if (!error) return;
    // Left in the queue, it would take its line's turn in every pass.
    Point head = db_.get(id);
    transaction_.failPointAlone(head, "it cannot be dispatched: " + *error);
  }

  /// For each node whose quarantine is up.
  void startNodeChecks(const FleetSnapshot& fleet) {
    const Config& config = transaction_.config();
    std::map<std::string, int64_t> checks;
    for (const auto& attempt : fleet.liveAttempts) {
      if (attempt.isNodeCheck()) ++checks[attempt.spec.pool];
    }
    for (const auto& quarantine : fleet.quarantines) {
      const Pool* pool = config.pool(quarantine.pool);
      const bool isUnderWay = std::ranges::any_of(fleet.liveAttempts, [&](const Attempt& any) {
        return any.spec.probationNode == quarantine.node && any.spec.pool == quarantine.pool;
      });
      if (!quarantine.isOnProbation(transaction_.now()) || isUnderWay) continue;
      if (pool == nullptr || !pool->isScheduled() || reasonToClose(*pool, fleet)) continue;
      if (!hasRoomForCheck(*pool, fleet, checks[pool->name])) continue;
      ++checks[pool->name];
      const std::string token = fmt::format("{}check-{}", kTokenPrefix, state_.randomText());
      addAttempt(*pool,
                 {.spec = {.work = Prerequisite::nodeCheck(quarantine.node),
                           .probationNode = quarantine.node}},
                 nodeCheckJob(config, *pool, quarantine.node, token));
    }
  }

  [[nodiscard]] const std::set<std::string>& servedClusters() const { return servedClusters_; }

 private:
  void apply(const RejectPoint& rejection, Point& head) {
    if (!rejection.isMisfit) return transaction_.failPointAlone(head, rejection.reason);
    transaction_.failMisfit(head, rejection.reason);
  }

  void apply(const AwaitPrerequisite& wait, const Point& head) {
    // The decision that was to start it may have come to nothing.
    const auto latest = store::latestAttemptAt(db_, wait.prerequisite);
    if (!latest || latest->isConcluded()) {
      if (!wait.startsIt) return;
      const Assignment assignment = assign(*wait.pool, head);
      addAttempt(assignment, {.spec = {.work = wait.prerequisite}},
                 prerequisiteJob(assignment, wait.prerequisite, head));
    }
    for (auto& sibling : store::pointsOfArm(db_, head.sweep, head.spec.arm)) {
      if (sibling.is(PointState::Queued)) transaction_.setPrerequisite(sibling, wait.prerequisite);
    }
  }

  void apply(const StartJob& start, Point& head) {
    const Pool& pool = *start.pool;
    bindArm(head, {EligiblePools::only(pool.name), pool.sku, start.nodeCount});
    std::vector<Point> points;
    points.reserve(start.points.size());
    for (const PointId id : start.points) points.push_back(id == head.id ? head : db_.get(id));
    std::erase_if(points, [](const Point& point) { return !point.is(PointState::Queued); });

    Assignment assignment = assign(pool, head);
    assignment.runnerName = start.runnerName;
    assignment.excludedNodes = start.excludedNodes;
    if (assignment.sweep.spec.hold && !store::hasUsedHold(db_, head.sweep))
      assignment.hold = assignment.sweep.spec.hold;
    assignment.timeByHistory = shortTimeLimitOf(assignment, points);
    Attempt attempt{
        .spec = {.slots = std::ssize(points), .shortTimeLimit = assignment.timeByHistory},
        .status = {.gpus = start.gpus}};
    if (start.runnerName) attempt.spec.work = LauncherRun{*start.runnerName};
    const AttemptId id =
        addAttempt(assignment, std::move(attempt), benchmarkJob(assignment, points));

    for (int64_t slot = 0; slot < std::ssize(points); ++slot) {
      transaction_.dispatchPoint(points[slot], {id, slot});
    }
    transaction_.fleet().recordTurn(head.sweep, pool.name);
    transaction_.log(LogLevel::Info, "dispatched to " + pool.name,
                     {{"sweep", head.sweep}, {"point", head.id}, {"attempt", id}});
  }

  std::optional<Duration> shortTimeLimitOf(const Assignment& assignment,
                                           const std::vector<Point>& points) {
    if (!assignment.pool.isScheduled() || assignment.launch.submitsJobs) return std::nullopt;
    std::vector<std::optional<RunTime>> times;
    times.reserve(points.size());
    for (const auto& point : points) times.push_back(runTimes_.of(store::Likeness::of(point.spec)));
    const auto toRun = timeLimitByHistory(points, times);
    if (!toRun) return std::nullopt;
    const Duration limit = *toRun + assignment.hold.value_or(0s);
    return limit < assignment.pool.timeLimit ? std::optional(limit) : std::nullopt;
  }

  void bindArm(Point& head, const Routing& routing) {
    if (head.routing.pools == routing.pools) return;
    for (auto& point : store::pointsOfArm(db_, head.sweep, head.spec.arm)) {
      if (point.isUnfinished()) transaction_.setRouting(point, routing);
    }
    head.routing = routing;
  }

  Assignment assign(const Pool& pool, const Point& head) {
    if (!sweeps_.contains(head.sweep)) sweeps_.emplace(head.sweep, db_.get(head.sweep));
    const auto& launch = transaction_.launches().of(head).launch;
    if (!launch) throw BrokenInvariant("a point without a launch was planned to start");
    const std::string token = fmt::format("{}{}-{}", kTokenPrefix, head.sweep, state_.randomText());
    return {transaction_.config(), pool, sweeps_.at(head.sweep), *launch, token};
  }

  AttemptId addAttempt(const Assignment& assignment, Attempt attempt,
                       const Submission& submission) {
    attempt.spec.sweep = assignment.sweep.id;
    attempt.spec.team = assignment.sweep.spec.team;
    return addAttempt(assignment.pool, std::move(attempt), submission);
  }

  AttemptId addAttempt(const Pool& pool, Attempt attempt, const Submission& submission) {
    AttemptSpec& spec = attempt.spec;
    spec.token = submission.spec.token;
    spec.cluster = pool.cluster;
    spec.pool = pool.name;
    spec.sku = pool.sku;
    spec.hardware = pool.hardware();
    spec.revision = submission.spec.revision;
    spec.detached = !backendNamed(submission.spec.backend.text).schedules();
    transaction_.addAttempt(attempt, submission);
    servedClusters_.insert(pool.cluster);
    return attempt.id;
  }

  DaemonState& state_;
  Transaction& transaction_;
  Database& db_;
  store::RunTimes runTimes_;
  std::map<SweepId, Sweep> sweeps_;
  std::set<std::string> servedClusters_;
};

}  // namespace

std::set<std::string> dispatch(DaemonState& state) {
  const auto startedAt = std::chrono::steady_clock::now();
  std::set<std::string> servedClusters;
  state.write([&](Transaction& transaction) {
    Database& db = transaction.db();
    transaction.fleet().clearExpiredHolds();
    enforceBudgets(transaction);
    const bool hasWork = !store::queueLines(db).empty() || !store::quarantines(db).empty() ||
                         store::hasPendingAttempt(db);
    if (!hasWork) return;
    const Config& config = transaction.config();
    const Time now = transaction.now();
    StoredQueue queue(db, transaction.launches(), now);
    const FleetSnapshot fleet = readFleet(db, state, config, now);
    withdrawStrandedJobs(transaction, fleet);
    const DispatchPlan plan = planDispatch(fleet, queue, config, now);

    DecisionWriter writer(state, transaction);
    writer.startNodeChecks(fleet);
    for (const auto& decision : plan.decisions) writer.commit(decision);
    servedClusters = writer.servedClusters();
  });
  state.metrics().schedulingPass(std::chrono::steady_clock::now() - startedAt);
  return servedClusters;
}

}  // namespace sweepd
