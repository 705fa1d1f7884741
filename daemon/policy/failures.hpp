#pragma once

#include <optional>
#include <string>

#include "daemon/policy/evidence.hpp"

/// Puts together the failures that no agent reported as they are.
namespace sweepd {

/// For an attempt that ended without a verdict of its agent's. `fromLog` is what its log says.
Failure explainLoss(const Attempt& attempt, const Evidence& evidence,
                    const std::optional<Failure>& fromLog);

/// For a slot whose files were judged invalid. A fault of the server explains that best.
Failure explainInvalidResult(const Failure& judged, const Attempt& attempt,
                             const Progress& progress);

/// The command's own verdict stands, unless its log shows a cause that passes.
Failure explainFailedPrerequisite(Prerequisite::Kind kind, Failure failure);

bool wasPreempted(const Failure& failure);

/// One line, for a point's reason.
std::string describeFailure(const Failure& failure);

/// Its job ran into a time limit that sweepd had taken from earlier runs.
bool passedShortLimit(const Attempt& attempt, const Evidence& evidence, Time endedAt);

}  // namespace sweepd
