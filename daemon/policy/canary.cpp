#include "daemon/policy/canary.hpp"

namespace sweepd {
namespace {

bool isOutOfMemory(const Point& point) {
  return point.cause == "gpu-oom" || point.cause == "kv-budget";
}

std::string failureOf(const Point& point) {
  return "point " + std::to_string(point.id) + " failed with " + point.cause + " at concurrency " +
         std::to_string(point.conc);
}

/// Why `point` cannot succeed either, or nothing.
std::string doomOf(const Point& point, const std::vector<const Point*>& failures, bool armProven,
                   bool armSucceeded) {
  static const Strings ofTheWholeArm{"bad-config", "model-missing", "hub-access", "image-import",
                                     "host-oom"};
  for (const Point* failed : failures) {
    if (isOutOfMemory(*failed)) {
      if (point.conc >= failed->conc) {
        return failureOf(*failed) + ", and this one needs at least as much memory";
      }
      continue;
    }
    const bool nothingWorks =
        failed->cause == "requests-failed" && !armSucceeded && point.conc >= failed->conc;
    const auto alike = std::ranges::count(failures, failed->cause, &Point::cause);
    // Failures under load say nothing of lighter loads.
    const bool crashesAlike =
        failed->cause == "engine-crash" && alike >= 2 && point.conc >= failed->conc;
    if (contains(ofTheWholeArm, failed->cause) || nothingWorks || crashesAlike) {
      return failureOf(*failed) + ", which its siblings would repeat";
    }
  }
  return !armProven && failures.size() >= 2
             ? failureOf(*failures.front()) + ", and so did the arm's other canary"
             : "";
}

}  // namespace

bool failedByRecipe(const Point& point) {
  return point.state == state::kFailed && point.blame == "recipe";
}

bool isSkippable(const Point& point) {
  return point.state == state::kQueued || point.state == state::kSubmitted;
}

std::vector<Gate> gateArm(const std::vector<Point>& arm, bool withCanary) {
  std::vector<const Point*> failures;
  bool succeeded = false;
  bool proven = false;
  for (const auto& point : arm) {
    if (failedByRecipe(point)) failures.push_back(&point);
    succeeded = succeeded || point.state == state::kSucceeded;
    proven = proven || succeeded || point.wasReady;
  }
  const bool cannotLoad = !proven && std::ranges::count(arm, "shared-storage", &Point::cause) >= 2;
  std::vector<Gate> gates(arm.size());
  const Point* canary = nullptr;
  for (size_t i = 0; i < arm.size(); ++i) {
    // Without canaries, two failures of other kinds prove nothing about the rest.
    if (isSkippable(arm[i])) {
      gates[i].reason = doomOf(arm[i], failures, proven || !withCanary, succeeded);
    }
    if (isSkippable(arm[i]) && cannotLoad) {
      gates[i].reason =
          "two of its arm failed with shared-storage, and it would load the same weights";
    }
    if (!gates[i].reason.empty()) gates[i].action = Gate::Action::Skip;
    if (!arm[i].live() || gates[i].action == Gate::Action::Skip ||
        (canary != nullptr && canary->dispatched())) {
      continue;
    }
    // The highest concurrency finds out about memory; after a failure the lowest finds out whether
    // anything works.
    if (canary == nullptr || failures.empty() || arm[i].dispatched()) canary = &arm[i];
  }
  for (size_t i = 0; withCanary && !proven && i < arm.size(); ++i) {
    if (arm[i].state != state::kQueued || gates[i].action == Gate::Action::Skip ||
        &arm[i] == canary) {
      continue;
    }
    gates[i] = {Gate::Action::Hold, "waiting for the arm's canary, point " +
                                        std::to_string(canary->id) + " at concurrency " +
                                        std::to_string(canary->conc)};
  }
  return gates;
}

SweepCanary judgeSweepCanary(const std::vector<Point>& candidatesByRank) {
  for (const auto& point : candidatesByRank) {
    if (point.live()) return {SweepCanary::Verdict::Waiting, point.id};
    if (failedByRecipe(point)) return {SweepCanary::Verdict::Doomed, point.id};
    if (point.state == state::kSucceeded) break;
  }
  return {};
}

}  // namespace sweepd
