#pragma once

#include <set>

#include "recipes/base/text.hpp"

namespace sweepd::slurm {

/// Of each of these, sbatch takes only one way to ask.
enum class Resource { Cpus, Memory };

bool asksFor(const Strings& arguments, Resource resource);
Strings withoutRequestsFor(const Strings& arguments, Resource resource);

/// Without those that only sbatch knows.
Strings argumentsForSrun(const Strings& ofSbatch);

/// `weaker` and then `stronger`, without the requests of the first for what the second asks for
/// too.
Strings overlayArguments(Strings weaker, const Strings& stronger);

/// Takes the nodes out of the `--exclude` that sweepd wrote.
void dropFromExcluded(Strings& arguments, const std::set<std::string>& nodes);

}  // namespace sweepd::slurm
