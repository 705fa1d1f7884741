#pragma once

#include <functional>
#include <optional>
#include <string>

#include "recipes/base/failure.hpp"
#include "recipes/base/time.hpp"

/// Real incidents, replayed under sweepd's policy and under a model of InferenceX's.
/// docs/performance.md has the assumptions.
namespace sweepd::simulation {

inline constexpr int kPoolNodes = 8;
inline constexpr int64_t kPoints = 16;
inline constexpr Duration kMeasureTime = 69min;

/// One try of one point.
struct Trial {
  int64_t tp = 0;
  int64_t conc = 0;
  int64_t number = 0;  ///< 1 for the point's first
  std::string node;
};

/// What the engine and the client do when nobody stops them.
struct Conduct {
  Duration untilReady = 10min;
  bool loadsSlowly = false;
  bool clientHangs = false;
  std::optional<Duration> untilDeath;
  Failure death;
};

struct Incident {
  std::string name;
  std::function<Conduct(const Trial&)> conductOf;
  /// A push then changes the TP4 arm.
  std::optional<Duration> untilPush;
};

struct Cost {
  Duration nodeTime{};
  Duration length{};
  int64_t results = 0;
  /// The part of `nodeTime` that went into an arm before a push changed it.
  Duration outdated{};
};

Cost costUnderSweepd(const Incident& incident);
/// Fixed deadlines, one lowest canary, no quarantine and a whole sweep for each push, with no delay
/// anywhere, and an operator who mends what can be mended the moment a run ends.
Cost costUnderBaseline(const Incident& incident, bool failFast);

void printIncidents();

}  // namespace sweepd::simulation
