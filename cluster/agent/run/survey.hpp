#pragma once

#include <functional>
#include "cluster/agent/run/workers.hpp"

namespace sweepd::agent {

/// Asks each node, and its container, what a benchmark would get. `wait` lets reports arrive, and
/// `explain` says why a worker was lost. Mounts that a node lacks are taken out of the spec.
std::vector<NodeSurvey> surveyNodes(Spec& spec, Workers& workers, const std::function<void()>& wait,
                                    const std::function<std::string(const WorkerHandle&)>& explain);

}  // namespace sweepd::agent
