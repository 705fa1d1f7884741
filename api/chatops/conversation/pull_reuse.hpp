#pragma once

#include "api/commands/context.hpp"

namespace sweepd {

/// Reuses a sweep. At a pull request's head the request then stands for later pushes, and at its
/// merge commit the results are published. `comment` holds the command, if one does.
Sweep requestStandingReuse(Context& context, const ReuseRequest& request, Caller caller,
                           std::optional<int64_t> comment = std::nullopt);

/// Has a merged pull request's results judged once this sweep of it has ended.
void awaitForMerge(Context& context, const Sweep& sweep);
/// That moment has come. `occasion` names it.
void queueAwaitedSweep(ChatChanges& changes, const Sweep& sweep, const std::string& occasion);

bool runsForks(const Context& context);

}  // namespace sweepd
