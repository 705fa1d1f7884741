// One seeded run: a storm of faults and requests, then calm, then the reckoning.
#include <random>

#include "daemon/intake/enrol.hpp"
#include "daemon/loop/retention.hpp"
#include "store/sweeps.hpp"
#include "tests/memory_tree.hpp"
#include "tests/simulation/rig.hpp"

namespace sweepd::simulation {
namespace {

constexpr int kNodes = 3;
constexpr int kStormTurns = 120;
constexpr int kCalmTurns = 20'000;
constexpr int64_t kSettleMs = 90'000;

class Run {
 public:
  explicit Run(uint64_t seed)
      : random_(seed), rig_(kNodes, "policy: {quarantine: 5m}"), cluster_(*rig_.cluster) {
    cluster_.script = [this](const Spec& spec, const std::string& node) {
      return courseOn(spec, node);
    };
    cluster_.lostReply = [this] {
      return chance(120) ? std::optional(below(200'000) - 30'000) : std::nullopt;
    };
    cluster_.tornRead = [this] { return chance(20); };
    rig_.atCommit = [this] { maybeCrash(); };
    cluster_.interleave = [this] {
      maybeCrash();
      if (chance(15)) request();
    };
  }

  Strings run() {
    for (int turn = 0; turn < kStormTurns; ++turn) {
      surviving([&] {
        if (turn == 0 || chance(90)) request();
        rig_.cycle();
        checkBounds();
        if (chance(100)) keepFiles(rig_.engine(), "lab");
      });
      disturb();
      cluster_.advance(1000 + below(9000));
    }
    storming_ = false;
    rig_.commands().hold("pool", "h200", "", "", {});
    int turns = 0;
    for (; turns < kCalmTurns && !(rig_.quiet() && ourActiveJobs() == 0); ++turns) {
      rig_.cycle();
      checkBounds();
      cluster_.advance(20'000);
    }
    if (turns == kCalmTurns) {
      violate(ourActiveJobs() > 0 && rig_.quiet() ? "a job is orphaned"
                                                  : "a sweep or an attempt never ends");
    }
    rig_.engine().readers.read([&](Database& db) { return reckon(db); });
    return cluster_.violations;
  }

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }
  bool chance(int perMille) { return storming_ && below(1000) < perMille; }
  void violate(const std::string& promise) { cluster_.violations.push_back(promise); }

  void maybeCrash() {
    if (chance(6)) throw Crash{};
  }

  void surviving(const std::function<void()>& step) {
    try {
      step();
    } catch (const Crash&) {
      rig_.crash();
      for (int64_t down = below(4) == 0 ? below(40) : 0; down > 0; --down) cluster_.advance(10'000);
    }
  }

  Course courseOn(const Spec& spec, const std::string& node) {
    Course course{.readyMs = below(20'000),
                  .stepMs = 1000 + below(30'000),
                  .invalidResult = chance(40),
                  .filesLateMs = chance(150) ? below(kSettleMs / 2) : 0};
    const auto fail = [&](const char* cause, const char* blame, int64_t at) {
      std::tie(course.failure, course.failsAtMs) = std::pair(Failure{cause, blame}, at);
    };
    if (chance(80)) fail("engine-crash", "transient", course.readyMs + below(60'000));
    if (node == "node1" && chance(150)) fail("disk-full", "node", 0);
    if (spec.env.at("RECIPE_KEY") == "hungry" && spec.steps[0].conc > 2) {
      fail("gpu-oom", "recipe", 0);
    }
    return course;
  }

  void disturb() {
    if (chance(12)) cluster_.controllerDownUntil = cluster_.now + below(200'000);
    if (chance(12)) cluster_.loseJobs(static_cast<int>(1 + below(4)));
    if (chance(30)) {
      cluster_.addForeignJob(below(2) == 0 ? "training" : "sweepd-1-of-another-daemon");
    }
    if (chance(8)) rig_.clockSkewMs = below(7'200'000) - 3'600'000;
    for (auto& job : cluster_.jobs) {
      if (!job.foreign && job.job.state == "RUNNING" && chance(15)) {
        cluster_.kill(job, Strings{"NODE_FAIL", "PREEMPTED", "CANCELLED"}[below(3)]);
      }
    }
  }

  void submit() {
    const std::string master =
        entryOf("plain", "{tp: 1, conc-list: [1, 2, " + std::to_string(3 + below(2)) + "]}") +
        entryOf("hungry", "{tp: 2, conc-list: [1, 2, 4, 8]}") +
        entryOf("shared", "{tp: 4, conc-list: [1, 2, 4]}");
    Json body{{"keys", {Strings{"*", "plain", "shared", "hungry"}[below(4)]}},
              {"canary", Strings{"ready", "passed", "none"}[below(3)]},
              {"fail_fast", below(5) == 0},
              {"priority", below(3)},
              {"fresh", below(6) == 0}};
    if (below(2) == 0) body["pr"] = 1;
    const Sweep sweep = rig_.submit(master, body);
    accepted_[sweep.id] = rig_.engine().readers.read(
        [&](Database& db) { return store::listPoints(db, {.sweepId = sweep.id}).size(); });
  }

  void request() {
    const int64_t kind = accepted_.empty() ? 0 : below(12);
    if (kind < 3) return submit();
    const int64_t sweepId =
        std::prev(accepted_.end(), 1 + below(std::min<int64_t>(3, std::ssize(accepted_))))->first;
    const auto points = rig_.engine().readers.read(
        [&](Database& db) { return store::listPoints(db, {.sweepId = sweepId}); });
    const int64_t pointId = below(2) == 0 ? 0 : points.at(below(std::ssize(points))).id;
    try {
      if (kind < 6) rig_.commands().cancel(sweepId, pointId, {});
      if (kind == 6) {
        rig_.commands().hold("pool", "h200", Strings{"paused", "draining", ""}[below(3)], "", {});
      }
      if (kind == 7) rig_.commands().hold("pool", "h200", "", "", {});
      if (kind == 8) {
        rig_.commands().quarantine({.pool = "h200", .node = "node2"}, 1 + below(100'000), {});
      }
    } catch (const Refusal&) {
      return;
    }
    if (kind < 9) return;
    rig_.engine().write([&](Ledger& ledger) {
      if (const auto sweep = ledger.db.get<Sweep>(sweepId); sweep.supersededBy == 0) {
        reopen(ledger, sweep, pointId);
      }
    });
  }

  [[nodiscard]] int64_t ourActiveJobs() const {
    return std::ranges::count_if(cluster_.jobs,
                                 [](const auto& job) { return !job.foreign && !job.job.ended(); });
  }

  /// By what Slurm holds, not by what the daemon believes. A duplicate or a revoked job will only
  /// exit.
  void checkBounds() {
    std::set<std::string> wanted;
    for (const auto& job : cluster_.jobs) {
      const auto folder = cluster_.folders.find(job.job.name);
      if (!job.job.ended() && folder != cluster_.folders.end() && !folder->second.revoked &&
          (folder->second.claimant.empty() || folder->second.running)) {
        wanted.insert(job.job.name);
      }
    }
    if (wanted.size() > size_t{2} * kNodes) violate("the pool exceeds its bounds");
  }

  bool reckon(Database& db) {
    for (const auto& [sweepId, total] : accepted_) {
      const auto points = store::listPoints(db, {.sweepId = sweepId});
      if (points.size() != total) violate("an accepted request is lost");
      const auto sweep = db.get<Sweep>(sweepId);
      if (sweep.state == state::kSucceeded && !std::ranges::all_of(points, &Point::hasResult)) {
        violate("a sweep is green without every result");
      }
      for (const auto& point : points) {
        const Json rows = store::resultOf(db, point.attemptId, point.slot);
        if (point.live()) violate("a point never ends");
        if (point.hasResult() && (rows.size() != 1 || rows[0]["conc"] != point.conc ||
                                  rows[0]["tp"] != point.row["tp"])) {
          violate("a point has a result that is not its own");
        }
        if (point.state == state::kFailed && store::findResult(db, point.id).first > 0) {
          violate("a point with a valid result failed");
        }
      }
    }
    for (const auto& [point, place] : cluster_.measured) {
      const auto attempt = store::attemptByToken(db, place.first);
      if (!attempt || store::resultOf(db, attempt->id, place.second).is_null()) {
        violate("a valid result is dropped: " + point);
      }
    }
    return true;
  }

  std::mt19937_64 random_;
  bool storming_ = true;
  Rig rig_;
  FakeCluster& cluster_;
  std::map<int64_t, size_t> accepted_;
};

}  // namespace

Strings runSeed(uint64_t seed) { return Run(seed).run(); }

}  // namespace sweepd::simulation
