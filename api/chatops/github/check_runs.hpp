#pragma once

#include "api/commands/context.hpp"
#include "api/http/client.hpp"

namespace sweepd::github {

struct CheckRunUpdate {
  std::string commit;
  Json status;  ///< the commit status that it takes the place of
  std::optional<SweepId> sweep;
};

/// For an App. It finds the run anew each time, so a crash makes no second one.
http::Reply sendCheckRun(Context& context, const GitHubSettings& settings,
                         const CheckRunUpdate& update);

}  // namespace sweepd::github
