#include "daemon/loop/dispatch.hpp"

#include "daemon/loop/submission.hpp"
#include "daemon/policy/order.hpp"
#include "daemon/policy/placement.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd {
namespace {

// A sweep of a thousand arms must not start a thousand processes on a login node.
constexpr int64_t kChoresPerCluster = 8;

class Pass {
 public:
  Pass(Engine& engine, Ledger& ledger)
      : engine_(engine), ledger_(ledger), db_(ledger.db), answering_(engine.answering()) {}

  std::set<std::string> run() {
    if (store::queuedLanes(db_).empty()) return {};
    live_ = store::liveAttempts(db_);
    // Free GPUs anywhere come before a place in any pool's Slurm queue.
    for (const bool queueing : {false, true}) {
      for (const auto& pool : ledger_.config.pools) {
        if ((pool.slurm || !queueing) && answering_.contains(pool.cluster) &&
            !store::holdOn(db_, pool.cluster, pool.name, ledger_.now)) {
          fill(pool, queueing);
        }
      }
    }
    return served_;
  }

 private:
  struct Line {
    store::Lane lane;
    Point head;
    int64_t lastTurn = 0;
  };

  [[nodiscard]] PoolLoad loadOf(const Pool& pool, int64_t usableNodes,
                                std::map<int64_t, int64_t>& bySweep) const {
    PoolLoad load{usableNodes * pool.gpusPerNode};
    for (const auto& attempt : live_) {
      // An agent that has written its outcome has given its GPUs up, unless a launcher's jobs
      // outlive it.
      if (attempt.pool != pool.name || (attempt.concluded() && attempt.runnerName.empty())) {
        continue;
      }
      (attempt.pending() ? load.pending : load.running) += attempt.gpus;
      bySweep[attempt.sweepId] += attempt.gpus;
    }
    return load;
  }

  void fill(const Pool& pool, bool queueing) {
    const auto quarantined =
        pool.slurm ? store::quarantinesOf(db_, pool.name) : std::vector<Quarantine>{};
    const int64_t usable = usableNodes(pool.nodes, quarantined, ledger_.now);
    std::map<int64_t, int64_t> held;
    PoolLoad load = loadOf(pool, usable, held);
    if (!hasRoom(load, pool.exclusive ? pool.gpusPerNode : 1, queueing)) return;
    std::vector<Line> lines;
    for (const auto& lane : store::queuedLanes(db_)) {
      if (!contains(split(lane.pools, ','), pool.name)) continue;
      if (auto head = store::headOf(db_, lane, ledger_.now, usable)) {
        lines.push_back({lane, std::move(*head), store::lastTurn(db_, lane.sweepId, pool.name)});
      }
    }
    while (!lines.empty()) {
      std::vector<Contender> contenders;
      contenders.reserve(lines.size());
      for (const auto& line : lines) {
        contenders.push_back({line.head.id, line.head.priority,
                              std::max(line.head.queuedAt, line.lastTurn),
                              held[line.lane.sweepId]});
      }
      const Line chosen = lines[nextInLine(contenders, ledger_.now, ledger_.config.policy)];
      const Served served = serve(pool, chosen.head, quarantined, load, queueing);
      if (served == Served::NoRoom) return;
      held.clear();
      load = loadOf(pool, usable, held);
      // Serving a point may bind its arm to this pool, and so move points between the sweep's
      // lanes.
      std::erase_if(lines, [&](const Line& line) {
        return line.lane.sweepId == chosen.lane.sweepId &&
               (line.lane.pools == chosen.lane.pools || line.lane.pools == pool.name);
      });
      for (const auto& pools : served == Served::Passed ? std::set<std::string>{}
                                                        : std::set{chosen.lane.pools, pool.name}) {
        const store::Lane lane{chosen.lane.sweepId, pools};
        if (auto head = store::headOf(db_, lane, ledger_.now, usable)) {
          lines.push_back({lane, std::move(*head), store::lastTurn(db_, lane.sweepId, pool.name)});
        }
      }
    }
  }

  /// `Passed`: the point waits for something other than GPUs, so other sweeps may go first.
  enum class Served { Yes, Passed, NoRoom };

  Served serve(const Pool& pool, Point point, const std::vector<Quarantine>& quarantined,
               const PoolLoad& load, bool queueing) {
    const Launch& launch = launchOf(point);
    Layout layout;
    Problems unfit;
    if (!collectProblems(unfit, [&] { layout = layoutOn(pool, launch, point); })) {
      point.cause = "bad-config";
      point.blame = "recipe";
      ledger_.finish(point, state::kFailed,
                     "it no longer fits the pool " + pool.name + ": " + unfit.all()[0].message);
      return Served::Yes;
    }
    if (gpusHeld(pool, layout) > load.capacity) return Served::Passed;
    if (!hasRoom(load, gpusHeld(pool, layout), queueing)) return Served::NoRoom;
    const auto sweep = db_.get<Sweep>(point.sweepId);
    Assignment assignment{
        ledger_.config, pool, sweep, launch,
        std::string(kTokenPrefix) + std::to_string(sweep.id) + "-" + engine_.world.random()};
    if (const auto waiting = startChore(assignment, point)) return *waiting;
    const int64_t maxLoading = ledger_.config.cluster(pool.cluster)->maxLoading;
    if (maxLoading > 0 && countLive(pool, [](const Attempt& attempt) {
                            return attempt.chore.empty() && !attempt.ready;
                          }) >= maxLoading) {
      return Served::NoRoom;
    }
    if (launch.submitsJobs) {
      assignment.runnerName = freeRunnerName(pool);
      if (assignment.runnerName.empty()) return Served::Passed;
    } else if (pool.slurm) {
      Strings onTrial;
      for (const auto& attempt : live_) {
        if (!attempt.probation.empty()) onTrial.push_back(attempt.probation);
      }
      NodeChoice choice =
          chooseNodes(point, pool.nodes - layout.nodes, quarantined, onTrial, ledger_.now);
      assignment.exclude = std::move(choice.exclude);
      assignment.probation = std::move(choice.probation);
    }
    startJob(assignment, point, layout);
    return Served::Yes;
  }

  [[nodiscard]] int64_t countLive(const Pool& pool,
                                  const std::function<bool(const Attempt&)>& counts) const {
    return std::ranges::count_if(live_, [&](const Attempt& attempt) {
      return attempt.cluster == pool.cluster && !attempt.concluded() && counts(attempt);
    });
  }

  [[nodiscard]] std::string freeRunnerName(const Pool& pool) const {
    for (const auto& name : pool.runnerNames) {
      const bool leased = std::ranges::any_of(live_, [&](const Attempt& attempt) {
        return attempt.cluster == pool.cluster && attempt.runnerName == name;
      });
      if (!leased && !answering_.at(pool.cluster).busyRunnerNames.contains(name)) return name;
    }
    return "";
  }

  /// Parks the point's arm behind its preflight or image import. Nothing when neither is
  /// outstanding.
  std::optional<Served> startChore(const Assignment& assignment, const Point& point) {
    const std::string sweep = std::to_string(point.sweepId);
    const std::string image = imageFile(assignment.pool, assignment.launch, point);
    for (const bool preflight : {true, false}) {
      if (preflight ? assignment.launch.preflight.empty()
                    : image.empty() || image == textOf(point.row, "image")) {
        continue;
      }
      const std::string chore =
          preflight ? "preflight " + sweep + " " + point.arm
                    : "import " + sweep + " " + assignment.pool.cluster + " " + image;
      const auto latest = store::latestChore(db_, chore);
      if (latest && latest->state == state::kSucceeded) continue;
      if (!latest || latest->concluded()) {
        if (countLive(assignment.pool, [](const Attempt& attempt) {
              return !attempt.chore.empty();
            }) >= kChoresPerCluster) {
          return Served::Passed;
        }
        commit(assignment, {.chore = chore},
               preflight ? preflightFor(assignment, point) : importFor(assignment, point));
      }
      for (auto& sibling : store::pointsOfArm(db_, point.sweepId, point.arm)) {
        if (sibling.state != state::kQueued) continue;
        sibling.chore = chore;
        db_.save(sibling);
      }
      return Served::Yes;
    }
    return std::nullopt;
  }

  void startJob(const Assignment& assignment, const Point& head, const Layout& layout) {
    const Pool& pool = assignment.pool;
    std::vector<Point> points;
    for (auto& point : assignment.launch.shareServer || head.lane != pool.name
                           ? store::pointsOfArm(db_, head.sweepId, head.arm)
                           : std::vector{head}) {
      // An arm stays on one pool, so that its curve is comparable.
      if (point.live() && point.lane != pool.name) {
        point.lane = pool.name;
        point.sku = pool.sku;
        point.nodes = layout.nodes;
        db_.save(point);
      }
      if (point.id == head.id || (assignment.launch.shareServer && canJoin(point, head))) {
        points.push_back(std::move(point));
      }
    }
    const int64_t id =
        commit(assignment, {.gpus = gpusHeld(pool, layout), .slots = std::ssize(points)},
               jobFor(assignment, points));
    for (int64_t slot = 0; slot < std::ssize(points); ++slot) {
      points[slot].attemptId = id;
      points[slot].slot = slot;
      ledger_.advance(points[slot], state::kSubmitted);
      store::linkAttempt(db_, id, points[slot].id, slot);
    }
    store::recordTurn(db_, head.sweepId, pool.name, ledger_.now);
    ledger_.note("dispatched to " + pool.name,
                 {{"sweep", head.sweepId}, {"point", head.id}, {"attempt", id}});
  }

  [[nodiscard]] bool canJoin(const Point& point, const Point& head) const {
    const bool stillEnding = std::ranges::any_of(live_, [&](const Attempt& attempt) {
      return attempt.id == point.attemptId && !attempt.concluded();
    });
    return point.state == state::kQueued && !point.held && point.launch == head.launch &&
           !stillEnding;
  }

  int64_t commit(const Assignment& assignment, Attempt attempt, const Submission& submission) {
    attempt.token = assignment.token;
    attempt.sweepId = assignment.sweep.id;
    attempt.cluster = assignment.pool.cluster;
    attempt.pool = assignment.pool.name;
    attempt.sku = assignment.pool.sku;
    attempt.hardware = assignment.pool.hardware();
    attempt.revision = submission.spec.revision;
    attempt.detached = !submission.spec.underSlurm;
    attempt.runnerName = assignment.runnerName;
    attempt.probation = assignment.probation;
    attempt.createdAt = ledger_.now;
    db_.save(attempt);
    store::saveSubmission(db_, attempt.id, submission);
    served_.insert(attempt.cluster);
    return live_.emplace_back(std::move(attempt)).id;
  }

  const Launch& launchOf(const Point& point) {
    if (!launches_.contains(point.launch)) {
      launches_.emplace(point.launch, thawLaunch(store::blob(db_, point.launch)));
    }
    return launches_.at(point.launch);
  }

  Engine& engine_;
  Ledger& ledger_;
  Database& db_;
  std::map<std::string, ClusterHealth> answering_;
  std::vector<Attempt> live_;
  std::map<std::string, Launch> launches_;
  std::set<std::string> served_;
};

}  // namespace

std::set<std::string> dispatch(Engine& engine) {
  std::set<std::string> served;
  const auto start = std::chrono::steady_clock::now();
  engine.write([&](Ledger& ledger) { served = Pass(engine, ledger).run(); });
  engine.metrics.schedulingPass(
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return served;
}

}  // namespace sweepd
