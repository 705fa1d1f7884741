#pragma once

#include <string>
#include <vector>

#include "daemon/config/policy.hpp"
#include "recipes/base/failure.hpp"
#include "store/model/point.hpp"

namespace sweepd {

/// What is known of a failure beside its own evidence.
struct Circumstances {
  std::vector<PastFailure> history;
  bool passedBefore = false;  ///< with identical inputs
  bool isOutage = false;      ///< unrelated recipes fail in the same way
  bool nodeIsBad = false;
  bool nodeFailsOtherRecipes = false;
  bool nodesHoldModels = false;
  bool hasOtherNodes = false;
};

struct RetryDecision {
  bool retries = false;
  std::string reason;  ///< for the retry
  Duration delay{};
  bool delaysSiblings = false;
  /// The entry for the point's history. Its blame may differ from the first verdict.
  PastFailure entry;
  bool isRemembered = true;
};

RetryDecision decideRetry(const Failure& failure, const Circumstances& circumstances,
                          const Policy& policy);

}  // namespace sweepd
