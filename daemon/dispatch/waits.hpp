#pragma once

#include <functional>

#include "daemon/dispatch/plan.hpp"

namespace sweepd {

/// Why a queued point does not start. `plan` is asked for only when the reason lies with the pools.
WaitReason explainWait(const Point& point, const std::function<const DispatchPlan&()>& plan,
                       const Config& config, Time now);

/// What the scheduler knows of a job's wait, beside the job's own reason.
Strings explainPending(const Attempt& attempt, const FleetSnapshot& fleet, const Config& config);

}  // namespace sweepd
