// What a job would be given.
#include <iostream>
#include <set>

#include "api/commands/refusal.hpp"
#include "api/views/attempts.hpp"
#include "cluster/agent/decide/worker_command.hpp"
#include "cluster/process/environment.hpp"
#include "daemon/app/log.hpp"
#include "daemon/cli/common/flag_names.hpp"
#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/cli/local/render_script.hpp"
#include "daemon/dispatch/benchmark_job.hpp"
#include "daemon/dispatch/import_job.hpp"
#include "daemon/intake/planner.hpp"
#include "daemon/state/stored_submission.hpp"
#include "recipes/launch/reading.hpp"
#include "recipes/srt/reference.hpp"

namespace sweepd::cli {
namespace {

PlannedSweep planToRender(const Config& config, const CommonOptions& options,
                          const SweepArguments& arguments) {
  SilentLog log;
  try {
    return SweepPlanner(log).plan(config, parseSweepRequest(requestBodyOf(arguments)));
  } catch (const InputError& error) {
    throw InputError(withFlagNames(error.what(), options.command));
  } catch (const Refusal& refusal) {
    throw std::runtime_error(withFlagNames(refusal.what(), options.command));
  }
}

/// The points of each job.
std::vector<std::vector<Point>> groupIntoJobs(const std::vector<Point>& points) {
  std::vector<std::vector<Point>> jobs;
  std::map<Arm, size_t> jobOfArm;
  for (const auto& point : points) {
    size_t job = jobs.size();
    if (point.spec.plan.sharesServer) job = jobOfArm.try_emplace(point.spec.arm, job).first->second;
    if (job == jobs.size()) jobs.emplace_back();
    jobs[job].push_back(point);
  }
  for (auto& job : jobs) {
    std::ranges::stable_sort(job, {}, [](const Point& point) { return point.spec.conc; });
  }
  return jobs;
}

/// `number` counts from 1, and may be absent where there is one job.
std::vector<Point> chooseJob(const Draft& draft, std::optional<size_t> number) {
  constexpr size_t kMostListed = 40;
  auto jobs = groupIntoJobs(draft.points);
  if (!number && jobs.size() == 1) number = 1;
  if (number && *number <= jobs.size()) return std::move(jobs.at(*number - 1));
  Strings choices;
  for (size_t i = 0; i < std::min(jobs.size(), kMostListed); ++i) {
    const PointSpec& point = jobs[i].front().spec;
    choices.push_back(fmt::format("  {}: {}, {}, {}, concurrency {}", i + 1, point.key, point.kind,
                                  point.row.describeTopology(), point.conc));
  }
  throw InputError(
      fmt::format("--script runs one job, and this selects {}; choose one with --job N:\n{}",
                  jobs.size(), join(choices, "\n")));
}

Strings containerCommand(const Spec& spec, const AttemptFolder& folder) {
  agent::Allocation allocation{.nodes = {{.name = "NODE"}},
                               .workspace = folder.workspace() / spec.root};
  if (spec.recipe) {
    allocation.folders = agent::foldersOfRecipe(*spec.recipe, allocation.workspace);
    allocation.scratch = placeholders::kScratch;
  }
  agent::PlacedOrder placed{.stepArguments = spec.stepArguments};
  placed.order.inContainer = true;
  return agent::workerCommand(spec, allocation, placed, "AGENT", std::nullopt);
}

Json renderJob(const Config& config, const Draft& draft, const std::vector<Point>& points) {
  const Point& first = points.front();
  const Pool& pool = *config.pool(first.routing.pools.names().front());
  const Cluster& cluster = *config.cluster(pool.cluster);
  const Launch launch = readStoredLaunch(draft.blobs.at(first.spec.launch));
  const Assignment assignment{config, pool, draft.sweep, launch,
                              std::string(kTokenPrefix) + "TOKEN"};
  const AttemptFolder folder(fs::path(cluster.workDir) / "attempts" / assignment.token);

  Submission submission = benchmarkJob(assignment, points);
  const Spec& spec = submission.spec;
  submission.arguments =
      backendNamed(spec.backend.text)
          .allArguments({assignment.token, folder, "AGENT", submission.arguments});
  std::vector<int64_t> concurrencies;
  for (const auto& point : points) concurrencies.push_back(point.spec.conc);
  Strings secrets = keysOf(cluster.secrets);

  Json job{{"key", first.spec.key},
           {"kind", first.spec.kind},
           {"topology", first.spec.row.describeTopology()},
           {"conc", concurrencies},
           {"pool", pool.name},
           {"launch", launch.name},
           {"secrets", secrets},
           {"preflight", views::textOrNull(launch.preflight)}};
  job.update(views::command(Json::parse(encodeSubmission(submission))));
  if (const auto named = recipeToRun(first.spec.row)) {
    job["recipe"] = launch.recipe ? launch.recipe->reference : named->text();
  }
  if (spec.container.runtime) {
    job.at("container")
        .update({{"import", importUriOn(pool, first.spec.row.image())},
                 {"command", containerCommand(spec, folder)}});
  }
  return job;
}

/// Quotes only what a shell would misread.
std::string commandLine(Strings arguments) {
  for (auto& argument : arguments) {
    const bool isPlain =
        !argument.empty() && replaceUnless(argument, "_-+=:,./@%", '_') == argument;
    if (!isPlain) argument = shellQuote(argument);
  }
  return join(arguments, " ");
}

void printVariables(const Json& env) {
  for (const auto& [name, value] : env.items()) {
    printLine("  " + name + "=" + commandLine({textOf(value)}));
  }
}

void printScript(const std::string& title, const Json& command, const Json& env = Json::object()) {
  if (command.is_null()) return;
  printLine(title + ":");
  printVariables(env);
  printLine("  $ " + replaceAll(std::string(trim(textOf(command))), "\n", "\n    "));
}

/// A compiled recipe's program, or else the command.
Json commandOf(const Json& process) {
  return process.contains("argv") ? Json(commandLine(field(process, "argv")))
                                  : field(process, "command");
}

std::string titleOfService(const Json& service) {
  std::string title =
      fmt::format("service {} on node {}", textOf(service, "name"), textOf(service, "node"));
  if (!field(service, "gpus").empty()) title += ", GPUs " + textOf(service, "gpus");
  if (!field(service, "before").empty()) {
    title += ", after " + join(field(service, "before"), " and ");
  }
  if (service.contains("ready")) title += ", ready " + textOf(service, "ready");
  return title;
}

void printJob(const Json& job) {
  printLine(fmt::format("# {}: {}, {}, concurrency {}, pool {}, launch {}", textOf(job, "key"),
                        textOf(job, "kind"), textOf(job, "topology"), textOf(job, "conc"),
                        textOf(job, "pool"), textOf(job, "launch")));
  if (!field(job, "recipe").is_null()) printLine("recipe " + textOf(job, "recipe"));
  if (const Json& arguments = field(job, "sbatch"); !arguments.empty()) {
    printLine("sbatch " + commandLine(arguments));
  }
  if (const Json& container = field(job, "container"); !container.is_null()) {
    printLine(fmt::format("container from {}:\n  $ {}", textOf(container, "import"),
                          commandLine(field(container, "command"))));
  }
  printLine("environment:");
  printVariables(field(job, "env"));
  for (const auto& name : field(job, "secrets")) printLine("  " + textOf(name) + "=(secret)");
  printScript("preflight", field(job, "preflight"));
  for (const auto& [path, text] : field(job, "files").items()) {
    printLine("file " + path + ":\n  " + replaceAll(std::string(trim(textOf(text))), "\n", "\n  "));
  }
  for (const auto& service : field(job, "services")) {
    printScript(titleOfService(service), commandOf(service), field(service, "env"));
  }
  for (const auto& step : field(job, "steps")) {
    printScript("run", commandOf(step), field(step, "env"));
    printScript("process", field(step, "process"));
  }
  printLine("");
}

}  // namespace

int render(const CommonOptions& options, const SweepArguments& arguments) {
  if (arguments.keys.empty() && !arguments.rowsFile) throw InputError("name a KEY, or give --rows");
  const Config config = loadValidConfig(options);
  const PlannedSweep planned = planToRender(config, options, arguments);
  const Draft& draft = planned.draft;
  for (const auto& warning : draft.warnings)
    printNotice(withFlagNames(warning.text(), options.command));

  if (arguments.asScript) {
    std::cout << renderScript(config, planned, chooseJob(draft, arguments.scriptJob));
    return kSucceeded;
  }

  Json jobs = Json::array();
  for (const auto& points : groupIntoJobs(draft.points)) {
    jobs.push_back(renderJob(config, draft, points));
  }
  if (options.json) {
    printJson(jobs);
    return kSucceeded;
  }
  for (const auto& job : jobs) printJob(job);
  return kSucceeded;
}

}  // namespace sweepd::cli
