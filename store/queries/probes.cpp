#include "store/queries/probes.hpp"

#include <algorithm>

#include "store/queries/attempts.hpp"
#include "store/queries/runs.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::store {
namespace {

using tuning::ProbeOutcome;

bool ranOutOfMemory(const Point& point) {
  return point.status.cause && traitsOf(*point.status.cause).armEffect == ArmEffect::SkipsHeavier;
}

ProbeOutcome outcomeWithoutResult(const Point& point, const std::vector<Point>& arm) {
  if (point.isUnfinished()) return ProbeOutcome::Pending;
  if (point.is(PointState::Cancelled)) return ProbeOutcome::Cancelled;
  const bool needsTooMuchMemory = std::ranges::any_of(arm, [&](const Point& other) {
    return ranOutOfMemory(other) && other.spec.conc <= point.spec.conc;
  });
  if (needsTooMuchMemory) return ProbeOutcome::Overloaded;
  // With the recipe's blame, the client left no valid file at all.
  const bool lostRequests =
      point.status.cause == Cause::RequestsFailed && point.status.blame == Blame::Transient;
  return lostRequests ? ProbeOutcome::Missed : ProbeOutcome::Failed;
}

/// Most of its runs decide.
ProbeOutcome outcomeOfRuns(Database& db, const Point& point, const tuning::SearchPlan& plan) {
  int64_t lead = 0;
  for (const Slot run : runsOf(db, point.id)) {
    const auto isMet = tuning::meetsAll(resultIn(db, run).at(0), plan.targets);
    if (!isMet) return ProbeOutcome::Failed;
    lead += *isMet ? 1 : -1;
  }
  return lead > 0 ? ProbeOutcome::Met : ProbeOutcome::Missed;
}

}  // namespace

std::optional<ArmSearch> searchOf(Database& db, SweepId sweep, const Arm& arm) {
  auto points = pointsOfArm(db, sweep, arm);
  std::ranges::sort(points, {}, &Point::id);
  const auto plan = points.empty() ? std::nullopt : points.front().spec.plan.search;
  if (!plan) return std::nullopt;

  ArmSearch search{.plan = *plan, .points = std::move(points)};
  for (const auto& point : search.points) {
    search.probes.push_back({point.spec.conc, point.hasResult()
                                                  ? outcomeOfRuns(db, point, *plan)
                                                  : outcomeWithoutResult(point, search.points)});
  }
  search.state = tuning::advanceSearch(*plan, search.probes, paceOf(search.points.front()));
  return search;
}

std::vector<ArmSearch> searchesOf(Database& db, SweepId sweep) {
  std::vector<ArmSearch> searches;
  for (const auto& arm : armsOf(db, sweep)) {
    if (auto search = searchOf(db, sweep, arm)) searches.push_back(std::move(*search));
  }
  std::ranges::sort(searches, {}, [](const ArmSearch& search) { return search.points.front().id; });
  return searches;
}

bool isMissByFailure(Database& db, const Point& point) {
  if (!point.spec.plan.search || point.hasResult()) return false;
  const ProbeOutcome outcome =
      outcomeWithoutResult(point, pointsOfArm(db, point.sweep, point.spec.arm));
  return outcome == ProbeOutcome::Overloaded || outcome == ProbeOutcome::Missed;
}

}  // namespace sweepd::store
