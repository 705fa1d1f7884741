#include "daemon/cli/remote/sweeps.hpp"

#include "daemon/cli/client/display.hpp"
#include "daemon/cli/common/flag_names.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/remote/tuning.hpp"

namespace sweepd::cli {
namespace {

constexpr size_t kShownCommitDigits = 12;

/// Prints the sweep, with `wait` at its end.
int showSweep(const Client& client, const CommonOptions& options, Json sweep, bool wait,
              ShownPoints shown = ShownPoints::Failed) {
  if (wait) sweep = awaitSweep(client, integerOf(sweep, "id"));
  if (options.json) {
    printJson(sweep);
  } else {
    printSweep(client, sweep, shown);
    if (!field(sweep, "ended_at").is_null()) {
      printTuning(client, sweep);
    } else if (shown == ShownPoints::All) {
      printEstimate(client.get(sweepPath(integerOf(sweep, "id")) + "/estimate"));
    }
    printNextStep(client, sweep);
  }
  return wait && !hasSucceeded(sweep) ? kFailed : kSucceeded;
}

int act(const CommonOptions& options, const TargetArguments& target, const std::string& action) {
  const Client client(options);
  if (!target.isPoint) {
    return showSweep(client, options, client.post(sweepPath(target.id) + "/" + action),
                     target.wait);
  }

  const Json point = client.post(pointPath(target.id) + "/" + action);
  if (options.json && !target.wait) {
    printJson(point);
    return kSucceeded;
  }
  if (!options.json) printLine(fmt::format("point {} is {}", target.id, textOf(point, "state")));
  return showSweep(client, options, client.get(sweepPath(integerOf(point, "sweep_id"))),
                   target.wait);
}

Strings sweepRow(const Json& sweep) {
  const int64_t done = pointsIn(sweep, PointState::Succeeded) + pointsIn(sweep, PointState::Reused);
  const Seconds gpuTime(numberOf(sweep, "gpu_seconds").value_or(0));
  return {cellOf(sweep, "id"),
          cellOf(sweep, "state"),
          cellOf(sweep, "pr"),
          cellOf(sweep, "commit").substr(0, kShownCommitDigits),
          fmt::format("{}/{}", done, textOf(sweep, "total")),
          std::to_string(pointsIn(sweep, PointState::Failed)),
          decimal(inHours(gpuTime), 2),
          cellOf(sweep, "actor"),
          cellOf(sweep, "created_at")};
}

void printReuse(const Json& reply) {
  printLine(fmt::format("sweep {} reuses sweep {}, saving {} GPU-hours", textOf(reply, "sweep_id"),
                        textOf(reply, "run_id"), decimal(field(reply, "gpu_hours_saved"), 2)));
  for (const auto& note : field(reply, "notes")) printLine("note: " + textOf(note));
  printItems(Json::array({field(reply, "coverage")}), allNames<MatchKind>());
  if (const Json& gaps = field(reply, "gaps"); !gaps.empty()) {
    printItems(gaps, {"match", "key", "topology", "conc", "differences"});
  }
}

}  // namespace

int submit(const CommonOptions& options, const SweepArguments& arguments) {
  const Client client(options);
  const Json sweep = client.post("/v1/sweeps", requestBodyOf(arguments));
  if (arguments.keys.empty() && !arguments.base && !arguments.rowsFile) {
    printNotice(fmt::format("without a KEY, this sweeps the changelog entries that {} adds to main",
                            arguments.ref.value_or("HEAD")));
  }
  for (const auto& warning : field(sweep, "warnings"))
    printNotice(withFlagNames(textOf(warning), options.command));
  if (!arguments.dryRun) return showSweep(client, options, sweep, arguments.wait);
  if (options.json) {
    printJson(sweep);
  } else {
    printPlanned(field(sweep, "points"));
    if (const int64_t reused = pointsIn(sweep, PointState::Reused); reused > 0) {
      printLine(fmt::format("{} more have a recent result", reused));
    }
    printEstimate(field(sweep, "estimate"));
  }
  return kSucceeded;
}

int status(const CommonOptions& options, const StatusArguments& arguments) {
  const Client client(options);
  if (const int64_t sweep = arguments.sweep.value_or(0); sweep > 0) {
    if (arguments.pr || !arguments.state.empty())
      printNotice("warning: --pr and --state filter the list of sweeps, and not one sweep");
    return showSweep(client, options, client.get(sweepPath(sweep)), arguments.wait,
                     ShownPoints::All);
  }

  if (arguments.wait) printNotice("warning: --wait needs a SWEEP");
  std::string path = "/v1/sweeps?limit=50&state=" + http::escape(arguments.state);
  if (const int64_t pr = arguments.pr.value_or(0); pr > 0) path += fmt::format("&pr={}", pr);
  const Json page = client.get(path);
  if (options.json) {
    printJson(page);
    return kSucceeded;
  }
  Table rows{{"ID", "STATE", "PR", "COMMIT", "DONE", "FAILED", "GPU_HOURS", "ACTOR", "CREATED_AT"}};
  for (const auto& sweep : field(page, "items")) rows.push_back(sweepRow(sweep));
  printTable(rows);
  return kSucceeded;
}

int cancel(const CommonOptions& options, const TargetArguments& arguments) {
  return act(options, arguments, "cancel");
}

int retry(const CommonOptions& options, const TargetArguments& arguments) {
  return act(options, arguments, "retry");
}

int publish(const CommonOptions& options, const TargetArguments& arguments) {
  return act(options, arguments, "publish");
}

int reuse(const CommonOptions& options, const ReuseArguments& arguments) {
  const Client client(options);
  Json body{{"pr", arguments.pr},
            {"ref", arguments.ref.value_or("HEAD")},
            {"fill", arguments.fill},
            {"partial", arguments.partial},
            {"accept_changed", arguments.acceptChanged}};
  if (const int64_t source = arguments.source.value_or(0); source > 0) {
    body.emplace("run_id", source);
  }
  if (arguments.actor) body.emplace("actor", *arguments.actor);

  const Json reply = client.post("/v1/reuse-sweep-run", body);
  if (options.json) {
    printJson(reply);
  } else {
    printReuse(reply);
  }
  if (!arguments.wait) return kSucceeded;
  const Json ended = awaitSweep(client, integerOf(reply, "sweep_id"));
  if (hasSucceeded(ended)) return kSucceeded;
  if (!options.json) showSweep(client, options, ended, false);
  return kFailed;
}

}  // namespace sweepd::cli
