#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/model/point.hpp"

namespace sweepd {

inline constexpr auto kAwaitsSweepCanary = "waiting for the sweep's canary to pass";

/// What one unfinished point of an arm should do, given its siblings.
struct Gate {
  enum class Action { Go, Hold, Skip };

  Action action = Action::Go;
  std::string reason;

  auto operator<=>(const Gate&) const = default;
};

struct ArmRules {
  /// The arm waits until the server of one of its points has come up.
  bool hasCanary = true;
  /// The point for which the whole sweep waits.
  std::optional<PointId> sweepCanary;
};

/// A gate for each of `arm`, which is in ascending concurrency. It is derived from the points'
/// states alone, so a canary that is cancelled, reused or out of retries passes its role on.
std::vector<Gate> gateArm(const std::vector<Point>& arm, const ArmRules& rules);

/// `canary: passed`: how the one point fares for which the whole sweep waits.
struct SweepCanary {
  enum class Verdict { Waiting, Passed, Failed };

  Verdict verdict = Verdict::Passed;
  std::optional<PointId> point;  ///< unless it has passed
};

SweepCanary judgeSweepCanary(const std::vector<Point>& candidatesByRank);

}  // namespace sweepd
