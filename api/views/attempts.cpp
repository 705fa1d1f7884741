#include "api/views/attempts.hpp"

#include "recipes/base/program.hpp"

namespace sweepd::views {
namespace {

Json phasesOf(const Attempt& attempt, Time now) {
  Json view = Json::array();
  for (const auto& phase :
       timePhases(attempt.status.phases, attempt.status.endedAt.value_or(now))) {
    view.push_back({{"name", phase.name},
                    {"started_at", timestamp(phase.startedAt)},
                    {"seconds", inSeconds(phase.length)}});
  }
  return view;
}

std::string currentPhaseOf(const Attempt& attempt) {
  const AttemptStatus& status = attempt.status;
  if (status.failure && status.failure->phase) return *status.failure->phase;
  if (attempt.is(AttemptState::Succeeded)) return phases::kDone;
  return status.phases.empty() ? phases::kQueue : status.phases.back().name;
}

/// For a launcher, the last job that it submitted.
Json schedulerJobOf(const Attempt& attempt) {
  const AttemptStatus& status = attempt.status;
  if (!status.launched.empty()) return parseInteger(status.launched.back().id).value_or(0);
  if (attempt.spec.detached || !status.job) return nullptr;
  return orNull(parseInteger(*status.job));
}

bool isCheck(const Attempt& attempt) {
  const Prerequisite* work = attempt.prerequisite();
  return attempt.isNodeCheck() ||
         (work != nullptr && work->kind() == Prerequisite::Kind::StorageCheck);
}

/// A released enum gets no new value, so a check counts as a preflight.
std::string purposeOf(const Attempt& attempt) {
  if (attempt.prerequisite() == nullptr) return "measure";
  return nameOf(isCheck(attempt) ? Prerequisite::Kind::Preflight : attempt.prerequisite()->kind());
}

Json failureOf(const std::optional<Failure>& failure) {
  const Failure shown = failure.value_or(Failure());
  return {{"cause", failure ? Json(shown.cause) : Json()},
          {"blame", failure ? Json(shown.blame) : Json()},
          {"message", textOrNull(shown.message)},
          {"node", orNull(shown.node)},
          {"line", textOrNull(shown.line)},
          {"lines", shown.lines},
          {"scores", shown.scores.is_null() ? Json::array() : shown.scores},
          {"advice", failure ? Json(traitsOf(shown.cause).advice) : Json()}};
}

/// What a compiled recipe's process has beyond a command.
void addProgram(const Json& program, Json& view) {
  if (program.is_null()) return;
  for (const auto* key : {"role", "argv", "unset", "before", "nodes"}) {
    view[key] = field(program, key);
  }
  view["node"] = field(program, "nodes").at(0);
  view["tasks"] = std::max<int64_t>(1, integerOf(program, "mpiTasks"));
}

/// Those that the recipe's programs read, by their paths in the container.
Json filesOfRecipe(const Json& files) {
  const std::string folder = std::string(recipe_paths::kLogsInWorkspace) + "/";
  Json view = Json::object();
  for (const auto& [path, text] : files.items()) {
    if (path.starts_with(folder)) {
      view[recipe_paths::kLogs + ("/" + path.substr(folder.size()))] = text;
    }
  }
  return view;
}

Json serviceOf(const Json& process) {
  Json view = Json::object();
  for (const auto* key : {"name", "command", "env", "ports", "after", "node", "gpus"}) {
    view[key] = field(process, key);
  }
  view["role"] = textOrNull(textOf(process, "role"));
  addProgram(field(process, "program"), view);
  const Json& ready = field(process, "ready");
  if (!isTrue(ready, "wanted")) return view;
  view["ready"] = {{"path", field(ready, "path")},
                   {"completion", !textOf(ready, "completionModel").empty()},
                   {"workers", field(ready, "workers")},
                   {"stall", describeDuration(Duration(integerOf(ready, "stallMs")))},
                   {"limit", describeDuration(Duration(integerOf(ready, "limitMs")))}};
  return view;
}

}  // namespace

Json attempt(const Attempt& attempt, Time now) {
  const AttemptSpec& spec = attempt.spec;
  const AttemptStatus& status = attempt.status;
  const LauncherRun* launcher = attempt.launcher();
  Json launched = Json::array();
  for (const auto& job : status.launched) launched.push_back(parseInteger(job.id).value_or(0));

  Json view{{"id", attempt.id},
            {"sweep_id", spec.sweep},
            {"purpose", purposeOf(attempt)},
            {"check", isCheck(attempt) ? Json(attempt.prerequisite()->kind()) : Json()},
            {"state", status.state},
            {"cluster", spec.cluster},
            {"pool", spec.pool},
            {"sku", spec.sku},
            {"job_name", spec.token},
            {"slurm_job_id", schedulerJobOf(attempt)},
            {"launched_jobs", std::move(launched)},
            {"runner_name", launcher == nullptr ? Json() : Json(launcher->runnerName)},
            {"waiting", orNull(status.waiting)},
            {"nodes", status.nodes},
            {"port", orNull(status.port)},
            {"phase", currentPhaseOf(attempt)},
            {"phases", phasesOf(attempt, now)}};
  view.update(failureOf(status.failure));
  view.update({{"gpus", status.gpus},
               {"gpu_seconds", inSeconds(status.gpuTime)},
               {"created_at", timestamp(spec.createdAt)},
               {"started_at", timestamp(status.startedAt)},
               {"held", attempt.isHeld()},
               {"held_until", timestamp(status.heldUntil)},
               {"ended_at", timestamp(status.endedAt)}});
  return view;
}

Json command(const Json& submission) {
  const Json& spec = field(submission, "spec");
  Json services = Json::array();
  for (const auto& process : field(spec, "processes")) services.push_back(serviceOf(process));
  Json steps = Json::array();
  for (const auto& step : field(spec, "steps")) {
    steps.push_back({{"command", field(step, "command")},
                     {"process", textOrNull(textOf(step, "process"))},
                     {"env", field(step, "env")}});
    addProgram(field(step, "program"), steps.back());
  }
  const Json& container = field(spec, "container");
  return {{"sbatch", field(submission, "sbatchArguments")},
          {"container", textOf(container, "kind").empty() ? Json() : container},
          {"env", field(spec, "env")},
          {"recipe", dig(spec, {"recipe", "reference"})},
          {"files", filesOfRecipe(field(spec, "files"))},
          {"services", std::move(services)},
          {"steps", std::move(steps)}};
}

}  // namespace sweepd::views
