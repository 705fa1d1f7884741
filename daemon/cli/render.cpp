// `sweepd render` and `sweepd explain`: what a job would be given, and why one failed.
#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include "api/views/records.hpp"
#include "cluster/agent/allocation.hpp"
#include "cluster/diagnose/diagnosis.hpp"
#include "cluster/site/slurm.hpp"
#include "daemon/cli/client.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/request_body.hpp"
#include "daemon/intake/planner.hpp"
#include "daemon/loop/submission.hpp"

namespace sweepd::cli {
namespace {

std::string commandLine(Strings arguments) {
  for (auto& argument : arguments) {
    if (argument.empty() ||
        argument.find_first_not_of(
            "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%") !=
            std::string::npos) {
      argument = shellQuote(argument);
    }
  }
  return join(arguments, " ");
}

Json renderJob(const Config& config, const Draft& draft, const std::vector<Point>& points) {
  const Point& first = points.at(0);
  const Pool& pool = *config.pool(split(first.lane, ',').at(0));
  const Cluster& cluster = *config.cluster(pool.cluster);
  const Launch launch = thawLaunch(draft.blobs.at(first.launch));
  const Assignment assignment{config, pool, draft.sweep, launch,
                              std::string(kTokenPrefix) + "TOKEN"};
  const Submission submission = jobFor(assignment, points);
  const AttemptFolder folder(fs::path(cluster.workDir) / "attempts" / assignment.token);
  Json job{{"key", first.key},
           {"kind", first.kind},
           {"topology", describeTopology(first.row)},
           {"conc", Json::array()},
           {"pool", pool.name},
           {"launch", launch.name},
           {"secrets", Json::array()},
           {"preflight", views::orNull(launch.preflight)}};
  for (const auto& point : points) job["conc"].push_back(point.conc);
  for (const auto& [name, file] : cluster.secrets) job["secrets"].push_back(name);
  job.update(views::command(submission));
  if (submission.spec.underSlurm) job["sbatch"] = slurm::sbatchArguments(submission, folder);
  if (!submission.spec.container.kind.empty()) {
    job["container"]["import"] = importFor(assignment, first).spec.env.at("IMAGE_URI");
    job["container"]["command"] = workerCommand(
        submission.spec, "AGENT", folder.workspace() / draft.sweep.root, {"NODE"}, true, false);
  }
  return job;
}

void printVariables(const Json& env) {
  for (const auto& [name, value] : env.items()) {
    printLine("  " + name + "=" + commandLine({value.get<std::string>()}));
  }
}

void printScript(const std::string& title, const Json& env, const Json& command) {
  if (command.is_null()) return;
  printLine(title);
  printVariables(env);
  printLine("  $ " + replaceAll(std::string(trim(textOf(command))), "\n", "\n    "));
}

void printJob(const Json& job) {
  printLine("# " + textOf(job, "key") + ": " + textOf(job, "kind") + ", " +
            textOf(job, "topology") + ", concurrency " + textOf(job, "conc") + ", pool " +
            textOf(job, "pool") + ", launch " + textOf(job, "launch"));
  if (!job["sbatch"].empty()) printLine("sbatch " + commandLine(job["sbatch"]));
  if (!job["container"].is_null()) {
    printLine("container from " + textOf(job["container"], "import") + ":\n  $ " +
              commandLine(job["container"]["command"]));
  }
  printLine("environment:");
  printVariables(job["env"]);
  for (const auto& name : job["secrets"]) printLine("  " + textOf(name) + "=(secret)");
  printScript("preflight:", Json::object(), job["preflight"]);
  for (const auto& service : job["services"]) {
    const std::string gpus = service["gpus"].empty() ? "" : ", GPUs " + textOf(service, "gpus");
    printScript("service " + textOf(service, "name") + " on node " + textOf(service, "node") +
                    gpus +
                    (service.contains("ready") ? ", ready " + textOf(service, "ready") : "") + ":",
                service["env"], service["command"]);
  }
  for (const auto& step : job["steps"]) {
    printScript("run:", step["env"], step["command"]);
    printScript("process:", Json::object(), step["process"]);
  }
  printLine("");
}

}  // namespace

int render(const Arguments& arguments) {
  const Config config = validConfig(arguments);
  const Draft draft = Planner().plan(config, requestBody(arguments)).draft;
  for (const auto& warning : draft.warnings) std::cerr << printable(warning) << '\n';
  Json jobs = Json::array();
  std::set<std::string> sharedArms;
  for (const auto& point : draft.points) {
    std::vector<Point> together{point};
    if (isTrue(point.plan, "share-server")) {
      if (!sharedArms.insert(point.arm).second) continue;
      together.clear();
      std::ranges::copy_if(draft.points, std::back_inserter(together),
                           [&](const Point& other) { return other.arm == point.arm; });
      std::ranges::stable_sort(together, {}, &Point::conc);
    }
    jobs.push_back(renderJob(config, draft, together));
    if (!arguments.json) printJob(jobs.back());
  }
  if (arguments.json) printJson(jobs);
  return 0;
}

int explain(const Arguments& arguments) {
  const Fd file(arguments.path == "-" ? dup(STDIN_FILENO)
                                      : open(arguments.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid() || fs::is_directory(arguments.path)) {
    throw InputError("cannot read " + arguments.path + ": " +
                     (file.valid() ? "it is a folder" : std::strerror(errno)));
  }
  const Failure failure = explainLog(
      file.get(), Patterns(arguments.config.empty() ? "" : validConfig(arguments).patterns));
  const bool healthy = failure.cause.empty();
  const Json verdict{{"cause", healthy ? "none" : failure.cause},
                     {"blame", healthy ? "none" : failure.blame},
                     {"line", views::orNull(failure.line)},
                     {"phase", views::orNull(failure.phase)},
                     {"lines", failure.lines}};
  if (arguments.json) {
    printJson(verdict);
    return 0;
  }
  for (const auto* key : {"cause", "blame", "phase", "line"}) {
    if (!verdict[key].is_null()) printLine(key + (": " + textOf(verdict, key)));
  }
  return 0;
}

}  // namespace sweepd::cli
