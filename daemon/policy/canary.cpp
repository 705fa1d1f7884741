#include "daemon/policy/canary.hpp"

#include <algorithm>

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// A missing mount may be one node's lack, so it is retried. Its siblings need not try it again.
bool keptFailingByConfig(const Point& point) {
  return point.status.cause == Cause::BadConfig &&
         std::ranges::count(point.status.history, Cause::BadConfig, &PastFailure::cause) > 1;
}

/// What an arm's points have shown so far.
struct ArmRecord {
  std::vector<const Point*> recipeFailures;
  bool hasSuccess = false;
  bool serverCameUp = false;
  int64_t storageFailures = 0;

  explicit ArmRecord(const std::vector<Point>& arm) {
    for (const auto& point : arm) {
      if (point.failedByRecipe() || keptFailingByConfig(point)) recipeFailures.push_back(&point);
      if (point.is(PointState::Succeeded)) hasSuccess = true;
      if (point.is(PointState::Succeeded) || point.status.wasReady) serverCameUp = true;
      if (point.status.cause == Cause::SharedStorage) ++storageFailures;
    }
  }

  [[nodiscard]] int64_t recipeFailuresOf(Cause cause) const {
    return std::ranges::count_if(
        recipeFailures, [&](const Point* failed) { return failed->status.cause == cause; });
  }
};

Cause causeOf(const Point& failed) { return failed.status.cause.value_or(Cause::Unknown); }

std::string describeFailed(const Point& failed) {
  return fmt::format("point {} failed with {} at concurrency {}", failed.id, causeOf(failed),
                     failed.spec.conc);
}

bool failedOnWeights(const Point& failed) {
  const auto& history = failed.status.history;
  return !history.empty() && history.back().isOfWeights;
}

bool wouldRepeat(const Point& point, const Point& failed, const ArmRecord& record) {
  // A search finds out for itself what lighter loads do.
  if (point.spec.plan.search && point.spec.conc < failed.spec.conc) return false;
  if (failedOnWeights(failed)) return true;
  // Failures under load say nothing of lighter loads.
  const bool isAsHeavy = point.spec.conc >= failed.spec.conc;
  switch (traitsOf(causeOf(failed)).armEffect) {
    case ArmEffect::None:
      return false;
    case ArmEffect::SkipsAll:
      return true;
    case ArmEffect::SkipsHeavier:
      return isAsHeavy;
    case ArmEffect::SkipsHeavierUntilSuccess:
      return isAsHeavy && !record.hasSuccess;
    case ArmEffect::SkipsHeavierIfRepeated:
      return isAsHeavy && record.recipeFailuresOf(causeOf(failed)) >= 2;
  }
  return false;
}

std::optional<std::string> reasonToSkip(const Point& point, const ArmRecord& record,
                                        bool hasCanary) {
  if (!point.isSkippable()) return std::nullopt;
  if (!record.serverCameUp && record.storageFailures >= 2) {
    return "two of its arm failed with shared-storage, and it would load the same weights";
  }
  for (const Point* failed : record.recipeFailures) {
    if (!wouldRepeat(point, *failed, record)) continue;
    if (failedOnWeights(*failed)) {
      return describeFailed(*failed) + " while it loaded the weights, which no concurrency changes";
    }
    const bool isOfMemory = traitsOf(causeOf(*failed)).armEffect == ArmEffect::SkipsHeavier;
    return describeFailed(*failed) + (isOfMemory ? ", and this one needs at least as much memory"
                                                 : ", which its siblings would repeat");
  }
  // Without canaries, two failures of other kinds prove nothing about the rest.
  if (hasCanary && !record.serverCameUp && record.recipeFailures.size() >= 2) {
    return describeFailed(*record.recipeFailures.front()) + ", and so did the arm's other canary";
  }
  return std::nullopt;
}

/// `candidates` are in ascending concurrency. The highest finds out about memory. After a failure,
/// the lowest finds out whether anything works.
const Point* chooseCanary(const std::vector<const Point*>& candidates, const ArmRecord& record) {
  if (candidates.empty()) return nullptr;
  const auto dispatched = std::ranges::find_if(candidates, &Point::isDispatched);
  if (dispatched != candidates.end()) return *dispatched;
  return record.recipeFailures.empty() ? candidates.back() : candidates.front();
}

/// Until one of the arm gets past where it failed in an earlier sweep, the lowest of those goes
/// alone.
const Point* chooseFromEarlierFailures(const std::vector<Point>& arm,
                                       const std::vector<const Point*>& candidates) {
  const bool oneGotFurther = std::ranges::any_of(arm, [](const Point& point) {
    const auto& earlier = point.spec.plan.earlierFailure;
    return earlier &&
           (point.is(PointState::Succeeded) || (point.status.wasReady && !earlier->wasReady));
  });
  const auto first = std::ranges::find_if(
      candidates, [](const Point* point) { return point->spec.plan.earlierFailure.has_value(); });
  return oneGotFurther || first == candidates.end() ? nullptr : *first;
}

std::optional<std::string> reasonToHold(const Point& point, const Point* armCanary,
                                        const ArmRules& rules) {
  if (!point.is(PointState::Queued) || point.id == rules.sweepCanary) return std::nullopt;
  if (rules.sweepCanary) return kAwaitsSweepCanary;
  if (armCanary == nullptr || armCanary == &point) return std::nullopt;
  if (const auto& earlier = armCanary->spec.plan.earlierFailure) {
    return fmt::format(
        "waiting for the arm's canary, point {}, whose like failed with {} in sweep {}",
        armCanary->id, earlier->cause, earlier->sweep);
  }
  return fmt::format("waiting for the arm's canary, point {} at concurrency {}", armCanary->id,
                     armCanary->spec.conc);
}

}  // namespace

std::vector<Gate> gateArm(const std::vector<Point>& arm, const ArmRules& rules) {
  const ArmRecord record(arm);
  std::vector<std::optional<std::string>> reasonsToSkip;
  std::vector<const Point*> candidates;
  for (const auto& point : arm) {
    reasonsToSkip.push_back(reasonToSkip(point, record, rules.hasCanary));
    if (point.isUnfinished() && !reasonsToSkip.back()) candidates.push_back(&point);
  }
  const bool needsCanary = rules.hasCanary && !record.serverCameUp;
  const Point* canary = chooseFromEarlierFailures(arm, candidates);
  if (canary == nullptr && needsCanary) canary = chooseCanary(candidates, record);

  std::vector<Gate> gates(arm.size());
  for (size_t i = 0; i < arm.size(); ++i) {
    if (arm[i].status.isRetriedAlone) continue;
    if (const auto& toSkip = reasonsToSkip[i]) {
      gates[i] = {Gate::Action::Skip, *toSkip};
    } else if (const auto toHold = reasonToHold(arm[i], canary, rules)) {
      gates[i] = {Gate::Action::Hold, *toHold};
    }
  }
  return gates;
}

SweepCanary judgeSweepCanary(const std::vector<Point>& candidatesByRank) {
  for (const auto& point : candidatesByRank) {
    if (point.isUnfinished()) return {SweepCanary::Verdict::Waiting, point.id};
    if (point.failedByRecipe()) return {SweepCanary::Verdict::Failed, point.id};
    if (point.is(PointState::Succeeded)) break;
  }
  return {};
}

}  // namespace sweepd
