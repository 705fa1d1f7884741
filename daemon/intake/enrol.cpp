#include "daemon/intake/enrol.hpp"

#include <ranges>

#include "daemon/policy/coverage.hpp"
#include "recipes/base/format.hpp"
#include "recipes/results/eval.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/probes.hpp"
#include "store/queries/runs.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd {
namespace {

constexpr int64_t kSweepsToCarryFrom = 10;
constexpr size_t kMaxChangedInputsBytes = 300;

bool mayTakeOverJob(Transaction& transaction, const Point& planned, const Point& source) {
  const auto attempt = transaction.db().find(source.status.attempt);
  if (!attempt || attempt->status.stopReason) return false;
  return planned.spec.plan.thresholds == source.spec.plan.thresholds &&
         hardwareDifferences(transaction.config(), planned, *attempt).empty();
}

void takeOverJob(PointStatus& planned, const PointStatus& source) {
  planned.state = source.state;
  planned.attempt = source.attempt;
  planned.slot = source.slot;
  planned.wasReady = source.wasReady;
  planned.history = source.history;
}

/// Its points that have a result, and with `withJobs` those that have a job, by what they measure.
std::map<std::string, Point> offersOf(Database& db, SweepId earlier, bool withJobs) {
  using enum PointState;
  std::vector<PointState> states{Succeeded, Reused};
  if (withJobs) states.insert(states.end(), {Submitted, Starting, Running});
  std::map<std::string, Point> offered;
  for (const PointState state : states) {
    for (auto& point : store::listPoints(db, {.sweep = earlier, .state = state})) {
      if (!point.damaged.empty()) continue;
      const std::string digest = point.measuredDigest();
      offered.emplace(digest, std::move(point));
    }
  }
  return offered;
}

/// Hands each unserved point an identical result or running job of the earlier sweep.
void carryOver(Transaction& transaction, Draft& draft, const Sweep& earlier,
               const Succession& succession) {
  // Whether a job holds its allocation is fixed when it is dispatched.
  const bool eitherHolds = draft.sweep.spec.hold || earlier.spec.hold;
  const bool takesJobs = !eitherHolds && !succession.newer.contains(earlier.id);
  const auto offered = offersOf(transaction.db(), earlier.id, takesJobs);
  if (succession.staged != nullptr) {
    const auto digests = std::views::keys(offered);
    succession.staged->returnToDraft(transaction.db(), {digests.begin(), digests.end()}, draft);
  }

  for (auto& point : draft.points) {
    const auto match = offered.find(point.spec.digest);
    if (point.status.attempt || match == offered.end()) continue;
    const Point& source = match->second;
    if (!source.hasResult()) {
      if (mayTakeOverJob(transaction, point, source)) takeOverJob(point.status, source.status);
    } else if (objectionsToResult(transaction.db(), transaction.config(), point, source).empty()) {
      reuseResult(point, source, earlier, draft.sweep.spec.actor, {});
    }
  }
}

/// What is left of an arm runs where its carried points ran. Gives those pools.
std::map<Arm, const Pool*> bindCarriedArms(Transaction& transaction, Draft& draft) {
  std::map<Arm, const Pool*> pools;
  for (const auto& point : draft.points) {
    if (!point.status.attempt || pools.contains(point.spec.arm)) continue;
    pools[point.spec.arm] =
        transaction.config().pool(transaction.db().get(*point.status.attempt).spec.pool);
  }
  for (auto& point : draft.points) {
    const Pool* pool = pools[point.spec.arm];
    if (pool == nullptr || !point.routing.pools.has(pool->name)) continue;
    point.routing.pools = EligiblePools::only(pool->name);
    point.routing.sku = pool->sku;
  }
  std::erase_if(pools, [](const auto& ofArm) { return ofArm.second == nullptr; });
  return pools;
}

GpuTime countSavedTime(Transaction& transaction, const Draft& draft) {
  const SweepSpec& sweep = draft.sweep.spec;
  std::map<std::pair<std::string, std::string>, Usage> byPoolAndRecipe;
  GpuTime total{};
  for (const auto& point : draft.points) {
    if (!point.status.source) continue;
    const Attempt attempt = transaction.db().get(point.status.source->attempt);
    const GpuTime saved = attempt.status.gpuTime / std::max<int64_t>(1, attempt.spec.slots);
    const Usage none{.team = sweep.team,
                     .person = sweep.actor,
                     .pool = attempt.spec.pool,
                     .sku = attempt.spec.sku,
                     .recipe = point.spec.key};
    byPoolAndRecipe.try_emplace({none.pool, none.recipe}, none).first->second.time.saved += saved;
    total += saved;
  }
  for (const auto& [key, usage] : byPoolAndRecipe) transaction.fleet().recordUsage(usage);
  return total;
}

}  // namespace

Strings objectionsToResult(Database& db, const Config& config, const Point& planned,
                           const Point& source) {
  try {
    Strings objections =
        hardwareDifferences(config, planned, db.get(source.status.attempt.value_or(AttemptId())));
    const Measurements measurements = store::resultOf(db, source);
    const auto& thresholds = planned.spec.plan.thresholds;
    if (thresholds && !reachThresholds(measurements, *thresholds)) {
      objections.emplace_back("eval threshold");
    }
    if (planned.spec.plan.repeats > source.spec.plan.repeats) objections.emplace_back("repeats");
    return objections;
  } catch (const MissingRecord&) {
    return {"stored result"};
  }
}

void reuseResult(Point& planned, const Point& source, const Sweep& sourceSweep,
                 const std::string& actor, const Strings& changedInputs) {
  // A result that was reused before keeps naming the point that measured it.
  ResultSource origin = source.status.source.value_or(
      ResultSource{.sweep = sourceSweep.id,
                   .point = source.id,
                   .attempt = source.status.attempt.value_or(AttemptId()),
                   .commit = sourceSweep.spec.commit,
                   .identity = source.spec.identity,
                   .digest = source.spec.digest});
  origin.actor = actor;
  origin.match = changedInputs.empty() ? MatchKind::Identical : MatchKind::InputsChanged;
  origin.changedInputs = changedInputs;
  origin.fromBase = false;

  PointStatus& status = planned.status;
  status.attempt = source.status.attempt;
  status.slot = source.status.slot;
  status.reason = fmt::format("measured in sweep {}", origin.sweep);
  if (!changedInputs.empty()) {
    status.reason += fmt::format("; inputs_changed: {}",
                                 truncateUtf8(join(changedInputs, ", "), kMaxChangedInputsBytes));
  }
  status.sourceSweep = origin.sweep;
  status.source = std::move(origin);
}

Sweep enrol(Transaction& transaction, Draft& draft, const Succession& succession) {
  Database& db = transaction.db();
  Sweep& sweep = draft.sweep;
  const auto pr = sweep.spec.pr;
  if (pr && succession.carriesOver) {
    for (const auto& earlier :
         store::listSweeps(db, {.pr = pr, .page = {.limit = kSweepsToCarryFrom}})) {
      carryOver(transaction, draft, earlier, succession);
    }
  }
  const auto poolsOfArms = bindCarriedArms(transaction, draft);
  std::vector<Sweep> superseded;
  if (pr) superseded = store::activeSweepsOf(db, *pr);
  std::erase_if(superseded,
                [&](const Sweep& running) { return succession.newer.contains(running.id); });

  sweep.status.savedGpuTime = countSavedTime(transaction, draft);
  transaction.addSweep(sweep, draft.blobs);
  for (auto& point : draft.points) {
    point.sweep = sweep.id;
    point.status.heldForCanary = sweep.status.awaitsCanary && !point.status.attempt;
    transaction.addPoint(point);
  }
  if (succession.staged != nullptr) {
    for (const auto& [arm, pool] : poolsOfArms) transaction.bindArm(sweep.id, arm, *pool);
  }
  for (auto& earlier : superseded) transaction.supersedeSweep(earlier, sweep.id);
  transaction.log(
      LogLevel::Info,
      fmt::format("sweep accepted with {} points", store::countPoints(db, sweep.id).total()),
      {{"sweep", sweep.id}, {"actor", sweep.spec.actor}});

  // A sweep whose every result is reused has ended already, and its caller should see that.
  transaction.applyConsequences();
  return db.get(sweep.id);
}

int64_t reopen(Transaction& transaction, Sweep sweep, const std::vector<PointId>& ids,
               RetryScope scope) {
  std::vector<Point> points;
  points.reserve(ids.size());
  for (const PointId id : ids) points.push_back(transaction.db().get(id));
  std::erase_if(points, [&](const Point& point) {
    return point.isUnfinished() || point.hasResult() ||
           store::isMissByFailure(transaction.db(), point);
  });
  if (points.empty()) return 0;

  transaction.reopenSweep(sweep);
  for (auto& point : points) {
    const auto runs = store::runsOf(transaction.db(), point.id);
    if (std::ssize(runs) >= point.spec.plan.repeats) {
      transaction.succeedPoint(point, runs.back());
      continue;
    }
    PointStatus& status = point.status;
    status.history.clear();
    status.wasReady = false;
    status.queuedAt = transaction.now();
    status.isRetriedAlone = scope == RetryScope::OnePoint;
    transaction.requeuePoint(point, "");
  }
  return std::ssize(points);
}

}  // namespace sweepd
