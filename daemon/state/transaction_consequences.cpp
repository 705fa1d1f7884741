#include "daemon/policy/probes.hpp"
#include "daemon/policy/sweep_state.hpp"
#include "daemon/state/transaction.hpp"
#include "recipes/base/format.hpp"
#include "store/queries/probes.hpp"
#include "store/queries/sweeps.hpp"
#include "store/sqlite/writer.hpp"

namespace sweepd {
namespace {

/// For a sweep with no unfinished point. A probe that missed has done its work.
SweepVerdict judgeSearches(const std::vector<store::ArmSearch>& searches) {
  const auto stoppedAs = [&](tuning::SearchStop stop) {
    return std::ranges::count_if(
        searches, [&](const store::ArmSearch& any) { return any.state.stop == stop; });
  };
  if (const auto failed = stoppedAs(tuning::SearchStop::Failed); failed > 0) {
    return {SweepState::Failed, fmt::format("{} of {} searches failed", failed, searches.size())};
  }
  if (const auto cancelled = stoppedAs(tuning::SearchStop::Cancelled); cancelled > 0) {
    return {SweepState::Cancelled,
            fmt::format("{} of {} searches were cancelled", cancelled, searches.size())};
  }
  return {SweepState::Succeeded};
}

bool isChangedBy(const Gate& gate, const Point& point) {
  if (gate.action == Gate::Action::Skip) return true;
  const bool holds = gate.action == Gate::Action::Hold;
  const bool isUpToDate =
      point.status.heldForCanary == holds && (!holds || point.status.reason == gate.reason);
  return point.is(PointState::Queued) && !isUpToDate;
}

}  // namespace

void Transaction::applyConsequences() {
  std::set<SweepId> faulty;
  // Updating a sweep may skip points, which marks it again.
  while (!changedArms_.empty()) {
    auto changed = changedArms_.extract(changedArms_.begin());
    const SweepId sweep = changed.key();
    if (faulty.contains(sweep)) continue;
    if (const auto error =
            isolated([&] { applyConsequencesTo(sweep, std::move(changed.mapped())); })) {
      faulty.insert(sweep);
      log(LogLevel::Error, "the sweep cannot be brought up to date: " + *error, {{"sweep", sweep}});
    }
  }
}

void Transaction::applyConsequencesTo(SweepId id, std::set<Arm> arms) {
  Sweep sweep = writer_.get(id);
  if (!sweep.isActive()) return;

  SweepCanary canary;
  if (sweep.status.awaitsCanary) canary = judgeSweepCanary(store::canaryCandidates(writer_, id));
  if (canary.point && canary.verdict == SweepCanary::Verdict::Failed) {
    skipWaiting(id, std::nullopt,
                fmt::format("the sweep's canary, point {}, failed", *canary.point));
  } else if (canary.point) {
    arms.insert(writer_.get(*canary.point).spec.arm);
  } else if (sweep.status.awaitsCanary) {
    sweep.status.awaitsCanary = false;
    update(sweep);
    writer_.run(
        "REPLACE INTO pending_releases SELECT DISTINCT ?1, arm FROM points WHERE sweep_id = ?1",
        id);
    arms.merge(takeArmsToRelease(id));
  }

  // Without canaries only a failure can change a sibling, and reading whole arms is costly.
  const bool siblingsMayChange = sweep.spec.canary != CanaryMode::None ||
                                 sweepsWithGates_.contains(id) ||
                                 store::countPoints(writer_, id).of(PointState::Failed) > 0;
  if (siblingsMayChange) {
    for (const auto& arm : arms) applyGates(sweep, arm, canary.point);
  }
  if (sweep.spec.request.isSearch()) {
    for (const auto& arm : arms) continueSearch(id, arm);
  }
  updateSweepState(sweep);
}

void Transaction::applyGates(const Sweep& sweep, const Arm& arm,
                             std::optional<PointId> sweepCanary) {
  const auto points = store::pointsOfArm(writer_, sweep.id, arm);
  // Points that share a server start together, so none can go ahead of the others.
  const bool hasCanary =
      sweep.spec.canary != CanaryMode::None && !points.at(0).spec.plan.sharesServer;
  const auto gates = gateArm(points, {.hasCanary = hasCanary, .sweepCanary = sweepCanary});

  std::map<Gate, std::vector<PointId>> changes;
  for (size_t i = 0; i < points.size(); ++i) {
    if (isChangedBy(gates[i], points[i])) changes[gates[i]].push_back(points[i].id);
  }
  for (const auto& [gate, changed] : changes) {
    if (gate.action == Gate::Action::Skip) {
      skipAll(changed, gate.reason);
      markArmChanged(points.front());
    } else {
      holdAll(changed, gate.action == Gate::Action::Hold, gate.reason);
    }
  }
}

void Transaction::continueSearch(SweepId sweep, const Arm& arm) {
  const auto search = store::searchOf(writer_, sweep, arm);
  if (!search || search->state.next.empty()) return;
  const Point& latest = search->points.back();
  const auto identity = store::blob(writer_, latest.spec.identity).get<Identity>();
  for (const int64_t conc : search->state.next) {
    Point probe = probeAt(latest, identity, conc);
    addPoint(probe);
    rerouteOrFail(probe);
  }
}

void Transaction::updateSweepState(Sweep& sweep) {
  SweepVerdict verdict = judgeSweep(sweep.status.state, store::countPoints(writer_, sweep.id));
  const bool hasEnded = verdict.state != SweepState::Queued && verdict.state != SweepState::Running;
  if (hasEnded && sweep.spec.request.isSearch())
    verdict = judgeSearches(store::searchesOf(writer_, sweep.id));
  if (sweep.is(verdict.state)) return;
  sweep.status.reason = verdict.reason;
  setState(sweep, verdict.state);
  if (!sweep.isActive()) {
    log(LogLevel::Info, "sweep " + nameOf(verdict.state), {{"sweep", sweep.id}});
  }
}

}  // namespace sweepd
