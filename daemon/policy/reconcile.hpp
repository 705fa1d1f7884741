#pragma once

#include <optional>
#include <vector>

#include "daemon/policy/evidence.hpp"

namespace sweepd {

struct Step {
  enum class Action {
    Wait,
    Submit,
    /// Store the reason to stop, then take the folder's claim.
    Revoke,
    Conclude,
    /// No job of it exists any more.
    Release,
  };

  Action action = Action::Wait;
  std::optional<StopReason> stopReason;  ///< with `Revoke`
  std::vector<Job> jobsToCancel;
};

/// The next step for a live attempt. Unknown is not dead: nothing follows from a job that could not
/// be listed, or from a folder that could not be read.
Step reconcile(const Attempt& attempt, const Evidence& evidence);

}  // namespace sweepd
