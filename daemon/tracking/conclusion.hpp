#pragma once

#include <optional>

#include "daemon/state/transaction.hpp"

namespace sweepd {

/// How an attempt ended.
struct Ending {
  Time at;
  /// None when the agent finished its work or was called off.
  std::optional<Failure> failure;
  bool passedShortLimit = false;
  std::optional<Time> heldUntil;
};

/// Ends the attempt, with all that this means for its points, its nodes and the totals.
void conclude(Transaction& transaction, Attempt& attempt, Ending ending);

}  // namespace sweepd
