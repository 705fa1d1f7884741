#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "store/model/sweep.hpp"
#include "tests/simulation/fake_agent.hpp"

namespace sweepd::simulation {

/// Where an agent left a valid result.
struct Measured {
  std::string token;
  int64_t slot = 0;
  SweepId sweep;
};

/// What the fake clusters share: the clock, the script of their faults, and what really happened.
struct World {
  Time now{1'800'000'000s};

  std::function<Course(const Spec&, const std::string& node)> courseOf;
  /// Called around each effect on a cluster, where a crash or a request may come between.
  std::function<void()> interleave = [] {};
  /// For a submission whose reply is lost: how long its job takes to appear, or below 0 for never.
  std::function<std::optional<Duration>()> loseReply = [] { return std::nullopt; };
  std::function<bool()> failsFileCall = [] { return false; };
  /// What sbatch prints beside its answer.
  std::function<std::string()> notice = [] { return ""; };
  /// The time that the daemon has spent in slow calls. It passes on its steady clock alone.
  Duration timeInCalls{};

  /// By `pointIn`.
  std::map<std::string, Measured> measured;
  /// The tokens of the attempts whose results are invalid.
  std::set<std::string> flawed;
  /// The promises that were broken.
  Strings violations;
};

}  // namespace sweepd::simulation
