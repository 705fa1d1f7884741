#pragma once

#include "cluster/jobs/cluster_report.hpp"
#include "daemon/config/pool.hpp"

namespace sweepd {

/// The report's part that concerns the pool: the nodes of its partition that have its type of GPU
/// and are not excluded. Nothing when there are none, as where Slurm hides them.
std::optional<PoolCondition> conditionOf(const Pool& pool, const ClusterReport& report, Time now);

/// What keeps jobs from starting there, as whole clauses.
Strings describeObstacles(const Pool& pool, const PoolCondition& condition, Time now);

}  // namespace sweepd
