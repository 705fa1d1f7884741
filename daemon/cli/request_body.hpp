#pragma once

#include "daemon/cli/commands.hpp"
#include "recipes/base/json.hpp"

namespace sweepd::cli {

/// The body of `POST /v1/sweeps` that the arguments stand for.
inline Json requestBody(const Arguments& arguments) {
  const std::string base =
      arguments.base.empty() && arguments.keys.empty() ? "main" : arguments.base;
  const Json given{{"keys", arguments.keys},
                   {"base", base},
                   {"ref", arguments.ref},
                   {"pr", arguments.pr},
                   {"labels", arguments.labels},
                   {"conc", arguments.conc},
                   {"evals", arguments.evals},
                   {"canary", arguments.canary},
                   {"fail_fast", arguments.failFast},
                   {"fresh", arguments.fresh},
                   {"dry_run", arguments.dryRun}};
  Json body = Json::object();
  for (const auto& [name, value] : given.items()) {
    if (value != Json(value.type())) body[name] = value;
  }
  if (arguments.priority) body["priority"] = *arguments.priority;
  return body;
}

}  // namespace sweepd::cli
