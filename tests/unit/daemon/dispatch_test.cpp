#include "daemon/dispatch/waits.hpp"
#include "tests/support/expectations.hpp"
#include "tests/support/records.hpp"

namespace sweepd {
namespace {

constexpr Time kNow(1000h);

/// One queued point. Its id is its place in the list, from 1.
struct Queued {
  int64_t sweep = 1;
  int64_t gpus = 8;
  double priority = 0;
  std::string pools = "a";
  std::string arm;  ///< its own, unless it is named
  std::string launch = "plain";
};

class ListedQueue final : public QueueView {
 public:
  explicit ListedQueue(const std::vector<Queued>& queued) {
    for (const auto& each : queued) {
      const int64_t id = std::ssize(points) + 1;
      points.push_back({.id = PointId(id),
                        .sweep = SweepId(each.sweep),
                        .spec = {.arm = Arm(each.arm.empty() ? std::to_string(id) : each.arm),
                                 .row = rowOf(each.gpus, id),
                                 .launch = each.launch,
                                 .gpus = each.gpus},
                        .routing = {EligiblePools::parse(each.pools)},
                        .status = {.priority = each.priority, .queuedAt = kNow - 1s}});
    }
  }

  std::vector<QueueLine> lines() override {
    std::set<QueueLine> lines;
    for (const auto& point : points) lines.insert(QueueLine::of(point));
    return {lines.begin(), lines.end()};
  }

  std::optional<QueueHead> next(const QueueLine& line, std::optional<QueuePosition> after,
                                int64_t maxNodes) override {
    const auto rank = [](QueuePosition position) {
      return std::pair(-position.priority, position.point);
    };
    std::optional<Point> first;
    for (const auto& point : points) {
      const auto own = rank(QueuePosition::of(point));
      const bool isCandidate = QueueLine::of(point) == line && point.routing.nodes <= maxNodes &&
                               (!after || own > rank(*after));
      if (isCandidate && (!first || own < rank(QueuePosition::of(*first)))) first = point;
    }
    if (!first) return std::nullopt;
    return QueueHead{line, QueuePosition::of(*first), first->spec.arm, first->status.queuedAt};
  }

  Point pointAt(const QueueHead& head) override {
    return *std::ranges::find(points, head.position.point, &Point::id);
  }

  /// The sweeps from 10 are red, and those from 20 blue.
  TeamName teamOf(SweepId sweep) override {
    if (sweep.number() < 10) return std::nullopt;
    return sweep.number() < 20 ? "red" : "blue";
  }

  std::vector<Point> armOf(const Point& point) override {
    std::vector<Point> arm = points;
    std::erase_if(arm, [&](const Point& other) { return other.spec.arm != point.spec.arm; });
    return arm;
  }

  std::optional<Time> lastTurn(SweepId /*sweep*/, const std::string& /*pool*/) override {
    return std::nullopt;
  }
  std::optional<Attempt> latestAttemptAt(const Prerequisite& /*prerequisite*/) override {
    return std::nullopt;
  }
  std::optional<Prerequisite> storageCheckFor(const std::string& /*cluster*/,
                                              const std::string& /*model*/) override {
    return std::nullopt;
  }
  const StoredLaunch& launchOf(const Point& point) override {
    return launches_.at(point.spec.launch);
  }

  std::vector<Point> points;

 private:
  std::map<std::string, StoredLaunch> launches_{
      {"plain", {Launch{}}},
      {"shared", {Launch{.shareServer = true}}},
      {"launcher", {Launch{.submitsJobs = true}}},
      {"preflight", {Launch{.preflight = "true"}}},
      {"damaged", {.error = "its stored launch cannot be read"}}};
};

struct DispatchCase {
  const char* name;
  /// The settings of the cluster `lab`.
  std::string cluster;
  std::vector<Queued> queue;
  /// For each point, in order: the pool on which it starts, or else what becomes of it.
  std::string outcomes;
  FleetSnapshot fleet;
  std::string teams = "{}";
};

std::optional<std::string> decisionOn(const Point& point, const DispatchPlan& plan,
                                      const ListedQueue& queue) {
  for (const auto& decision : plan.decisions) {
    if (const auto* start = std::get_if<StartJob>(&decision);
        start != nullptr && contains(start->points, point.id)) {
      return start->head == point.id ? start->pool->name : "joins";
    }
    if (const auto* rejection = std::get_if<RejectPoint>(&decision);
        rejection != nullptr && rejection->head == point.id) {
      return "rejected";
    }
    const auto* wait = std::get_if<AwaitPrerequisite>(&decision);
    if (wait != nullptr && queue.points.at(wait->head.number() - 1).spec.arm == point.spec.arm) {
      return nameOf(wait->prerequisite.kind());
    }
  }
  return std::nullopt;
}

std::string outcomesOf(DispatchCase each) {
  const Config config = configOf("clusters: {lab: {" + each.cluster + "}}\nteams: " + each.teams);
  each.fleet.clusters.try_emplace("lab", ClusterHealth{.lastGoodPollAt = kNow});
  ListedQueue queue(each.queue);
  const DispatchPlan plan = planDispatch(each.fleet, queue, config, kNow);

  Strings outcomes;
  for (const auto& point : queue.points) {
    const auto decided = decisionOn(point, plan, queue);
    outcomes.push_back(
        decided ? *decided
                : nameOf(explainWait(
                             point, [&]() -> const DispatchPlan& { return plan; }, config, kNow)
                             .code));
  }
  return join(outcomes, " ");
}

Attempt runningOnA(int64_t sweep, int64_t gpus) {
  return {.spec = {.sweep = SweepId(sweep), .cluster = "lab", .pool = "a"},
          .status = {.state = AttemptState::Running, .gpus = gpus, .ready = true}};
}

TEST(Dispatch, StartsWhatFitsAndSaysWhyTheRestWaits) {
  const std::string oneNode = "pools: {a: {exclusive: false}}";
  const std::string twoPools = "backend: slurm, pools: {a: {}, b: {}}";
  const std::string slurm = "backend: slurm, pools: {a: {}}";
  const std::vector<DispatchCase> cases{
      {"a pool fills up", oneNode, {{.gpus = 4}, {.gpus = 4}, {.gpus = 4}}, "a a pool-full"},
      {"an exclusive pool gives whole nodes",
       "pools: {a: {}}",
       {{.gpus = 1}, {.gpus = 1}},
       "a pool-full"},
      {"a pool's worth waits in a scheduler",
       slurm,
       {{}, {}},
       "a pool-full",
       {.liveAttempts = {runningOnA(1, 8)}}},
      {"free GPUs come before a scheduler's queue",
       twoPools,
       {{.pools = "a,b"}},
       "b",
       {.liveAttempts = {runningOnA(1, 8)}}},
      {"priority goes first", oneNode, {{}, {.sweep = 2, .priority = 1}}, "pool-full a"},
      {"sweeps share a pool",
       oneNode,
       {{.gpus = 4}, {.gpus = 4}, {.sweep = 2, .gpus = 4}},
       "a pool-full a"},
      {"who holds less goes first",
       oneNode,
       {{.gpus = 4}, {.sweep = 2, .gpus = 4}},
       "pool-full a",
       {.liveAttempts = {runningOnA(1, 4)}}},
      {"small points do not starve a large one",
       oneNode,
       {{.priority = 1}, {.gpus = 1}},
       "pool-full turn",
       {.liveAttempts = {runningOnA(1, 4)}}},
      {"an arm stays on one pool",
       twoPools,
       {{.pools = "a,b", .arm = "x"}, {.pools = "a,b", .arm = "x"}, {.pools = "a,b"}},
       "a pool-full b"},
      {"points share a server",
       oneNode,
       {{.arm = "x", .launch = "shared"}, {.arm = "x", .launch = "shared"}},
       "a joins"},
      {"an arm awaits its preflight",
       oneNode,
       {{.arm = "x", .launch = "preflight"}, {.arm = "x", .launch = "preflight"}, {}},
       "preflight preflight a"},
      {"and the import of its image", "pools: {a: {container: apptainer}}", {{}}, "import"},
      {"a launcher without a name lets others pass",
       "pools: {a: {nodes: 3, runner-names: [r]}}",
       {{.launch = "launcher"}, {.launch = "launcher"}, {.sweep = 2}},
       "a turn a"},
      {"max-loading stops the pool", "max-loading: 1, pools: {a: {nodes: 2}}", {{}, {}}, "a turn"},
      {"a damaged launch fails alone", oneNode, {{.launch = "damaged"}, {}}, "rejected a"},
      {"so does a point that no longer fits",
       "pools: {a: {gpus-per-node: 4}}",
       {{}, {.gpus = 4}},
       "rejected a"},
      {"a paused pool",
       oneNode,
       {{}},
       "paused",
       {.holds = {{.scope = {HoldScope::Kind::Cluster, "lab"}}}}},
      {"a cluster that fails",
       oneNode,
       {{}},
       "cluster-down",
       {.clusters = {{"lab", {.error = "timed out"}}}}},
      {"or hangs",
       oneNode,
       {{}},
       "cluster-down",
       {.clusters = {{"lab", {.lastGoodPollAt = kNow, .isOverdue = true}}}}},
      {"every node in quarantine",
       slurm,
       {{}},
       "quarantine",
       {.quarantines = {{.pool = "a", .node = "n"}}}},
      {"a pool that is gone", oneNode, {{.pools = "gone"}}, "no-pool"},
  };
  for (const auto& each : cases) EXPECT_EQ(outcomesOf(each), each.outcomes) << each.name;
}

TEST(Dispatch, SharesAmongTeams) {
  const std::string oneNode = "pools: {a: {exclusive: false}}";
  const std::string twoPools = "backend: slurm, pools: {a: {}, b: {}}";
  const std::string equals = "{red: {}, blue: {}}";
  const std::map<std::string, PoolCondition> aIsDrained{
      {"a", {.nodes = {{"a1", NodeState::Drained}}}}};
  const std::vector<DispatchCase> cases{
      {"more sweeps get no more",
       oneNode,
       {{10, 4}, {11, 4}, {20, 4}},
       "a pool-full a",
       {},
       equals},
      {"who has used less goes first",
       oneNode,
       {{10}, {20}},
       "pool-full a",
       {.recentUse = {{"red", "a", 1h}}},
       equals},
      {"unless its weight is less",
       oneNode,
       {{10}, {20}},
       "a pool-full",
       {.recentUse = {{"red", "a", 2h}, {"blue", "a", 1h}}},
       "{red: {weight: 3}, blue: {}}"},
      {"priority comes before shares",
       oneNode,
       {{10, 8, 1}, {20}},
       "a pool-full",
       {.recentUse = {{"red", "a", 1h}}},
       equals},
      {"a team at its limit lets others pass",
       oneNode,
       {{10, 2, 1}, {10, 2, 1}, {20, 6}},
       "a turn a",
       {},
       "{red: {max-gpus: 2}, blue: {}}"},
      {"but not its own smaller jobs",
       oneNode,
       {{10, 2, 2}, {10, 4, 1}, {11, 1}},
       "a turn turn",
       {},
       "{red: {max-gpus: 4}}"},
      {"a limit goes to the most urgent point of any pool",
       twoPools,
       {{10, 8, 0, "a"}, {11, 8, 1, "b"}},
       "turn b",
       {},
       "{red: {max-gpus: 8}}"},
      {"a limit holds across pools",
       twoPools,
       {{10, 8, 0, "a"}, {10, 8, 0, "b"}},
       "a turn",
       {},
       "{red: {max-gpus: 8}}"},
      {"or for one", twoPools, {{10, 8, 0, "a,b"}}, "b", {}, "{red: {pools: {a: {max-gpus: 0}}}}"},
      {"a job may wait for drained nodes", twoPools, {{}}, "a", {.conditions = aIsDrained}},
      {"unless another pool can run it",
       twoPools,
       {{.pools = "a,b"}, {.pools = "a,b"}},
       "b slurm",
       {.conditions = aIsDrained}},
      {"or it would use up a limit",
       twoPools,
       {{10}},
       "slurm",
       {.conditions = aIsDrained},
       "{red: {max-gpus: 8}}"},
  };
  for (const auto& each : cases) EXPECT_EQ(outcomesOf(each), each.outcomes) << each.name;
}

TEST(Dispatch, APointsOwnReasonNeedsNoPlan) {
  const auto noPlan = []() -> const DispatchPlan& {
    throw std::logic_error("a plan was asked for");
  };
  const auto codeOf = [&](const PointStatus& status) {
    return explainWait(pointAt(1, status), noPlan, {}, kNow).code;
  };
  EXPECT_EQ(codeOf({.heldForCanary = true}), WaitCode::Canary);
  EXPECT_EQ(codeOf({.awaits = Prerequisite::preflight(SweepId(1), Arm())}), WaitCode::Preflight);
  EXPECT_EQ(codeOf({.awaits = Prerequisite::imageImport(SweepId(1), "lab", "image")}),
            WaitCode::Import);
  EXPECT_EQ(codeOf({.notBefore = kNow + 1s}), WaitCode::BackOff);
}

TEST(Order, WaitingOutgrowsPriority) {
  const std::vector<Contender> contenders{{PointId(1), 5, Time(500ms)}, {PointId(2), 1, Time()}};
  EXPECT_EQ(chooseContender(contenders, Time(500ms), {.ageing = 1s}), 0);
  EXPECT_EQ(chooseContender(contenders, Time(500ms), {.ageing = 100ms}), 1);
}

}  // namespace

}  // namespace sweepd
