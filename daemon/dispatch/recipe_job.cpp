#include "daemon/dispatch/recipe_job.hpp"

#include "daemon/dispatch/images.hpp"
#include "daemon/dispatch/job_environment.hpp"
#include "recipes/base/format.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/binding.hpp"

namespace sweepd::embedded {
std::string_view prepareScript();
std::string_view setupScript();
std::string_view installDynamoScript();
std::string_view joinPowerScript();
}  // namespace sweepd::embedded

namespace sweepd {
namespace {

constexpr auto kScriptsFolder = ".sweepd/scripts";

// Debian keeps nginx and nats-server in a folder that is not on a user's PATH.
constexpr auto kRunArguments = R"(PATH=$PATH:/usr/sbin exec "$@")";
constexpr auto kFindHostProgram = R"([[ -x $1 ]] || set -- "${1##*/}" "${@:2}")";
// InferenceX's eval on one node reports its end in that file.
constexpr auto kRunEval = R"sh("$@" || exit
[[ ! -f "/logs/infx-eval-exit-code" ]] || exit "$(<"/logs/infx-eval-exit-code")")sh";

/// The shell text around a program, whose arguments it gets.
std::string commandAround(const Program& program) {
  Strings lines;
  if (!program.before.empty()) {
    lines.push_back(fmt::format(R"(bash "$SWEEPD_SCRIPTS/prepare" "$0" {} || exit)",
                                join(program.before, " ")));
  }
  if (!program.preamble.empty()) {
    lines.push_back(fmt::format("{{ {}\n}} || exit", program.preamble));
  }
  if (program.runsOnHost) lines.emplace_back(kFindHostProgram);
  lines.emplace_back(kRunArguments);
  return join(lines, "\n");
}

ReadySpec readinessOf(const srt::Process& process, const ReadySpec& ready,
                      const std::string& servedName) {
  if (!process.probe) return {.stall = ready.stall, .limit = ready.limit};
  const srt::Probe& probe = *process.probe;
  const bool asksForCompletion = ready.completionModel && process.program.isEntrance;
  return {.wanted = true,
          .path = probe.path,
          .completionModel = asksForCompletion ? std::optional(servedName) : std::nullopt,
          .workers = probe.workers,
          .stall = ready.stall,
          .limit = ready.limit,
          .listsModels = probe.listsModels,
          .isAdvisory = probe.isAdvisory};
}

ProcessSpec processOf(const Assignment& assignment, const Point& point, const srt::Process& process,
                      const std::string& servedName) {
  const ReadySpec deadlines = readySpecFor(assignment.launch.ready.value_or(Readiness{}), point);
  Program program = process.program;
  if (!program.image.empty()) {
    program.image = imageFileOn(assignment.pool, program.image).value_or("");
  }
  return {.name = process.id,
          .service = process.id,
          .role = process.workerRole ? nameOf(*process.workerRole) : "",
          .command = commandAround(program),
          .env = process.env,
          .after = process.after,
          .node = program.nodes.front(),
          .gpus = process.gpus,
          .worker = process.worker,
          .ready = readinessOf(process, deadlines, servedName),
          .program = program};
}

StepSpec clientStep(const Launch& launch, const Row& row, const RecipeOnPool& onPool,
                    const Spec& spec) {
  const srt::Process& client = onPool.compiled.client;
  StepSpec step{.eval = row.isEval(),
                .command = commandAround(client.program),
                .process = row.isEval() ? "" : launch.process,
                .env = client.env,
                .program = client.program};
  // The agent looks for the result under this name.
  step.env["RESULT_FILENAME"] = spec.env.at("RESULT_FILENAME");
  if (const std::string& own = launch.commandFor(row.kind()); !own.empty()) {
    step.program->argv = {"bash", "--norc", "-c", own};
  }
  if (row.isEval()) step.command = kRunEval;
  if (onPool.recipe.measuresPower && row.isAgentic()) {
    step.process = fmt::format("bash {}/join-power || exit\n{}", kScriptsFolder, step.process);
  }
  return step;
}

std::vector<PoweredGpus> gpusOfWorkers(const srt::CompiledRecipe& compiled) {
  std::vector<PoweredGpus> all;
  for (const auto& process : compiled.processes) {
    if (!process.workerRole) continue;
    for (const int64_t node : process.program.nodes) {
      all.push_back({node, process.gpus, process.program.role, process.worker});
    }
  }
  return all;
}

/// Takes the pool's mount of it out of the list, since the agent mounts it inside /configs.
std::string takeWheelCache(const Assignment& assignment, Strings& mounts) {
  const auto mount = std::ranges::find_if(mounts, [](const std::string& any) {
    return split(any, ':').at(1) == recipe_paths::kWheels;
  });
  if (mount == mounts.end()) return assignment.cluster().workDir + "/dynamo-wheels";
  std::string source = split(*mount, ':').front();
  mounts.erase(mount);
  return source;
}

/// Recipes name files in the Hub's cache by the paths at which InferenceX mounts it.
void mountHubCache(const Pool& pool, Strings& mounts) {
  const auto cache = pool.caches.find("HF_HUB_CACHE");
  if (cache == pool.caches.end()) return;
  for (const std::string target : {"/mnt/hf_hub_cache", "/hf_hub_cache"}) {
    const auto isThere = [&](const std::string& mount) {
      return split(mount, ':').at(1).starts_with(target);
    };
    if (std::ranges::none_of(mounts, isThere)) {
      mounts.push_back(fmt::format("{}:{}", cache->second, target));
    }
  }
}

void addFiles(const srt::CompiledRecipe& compiled, Spec& spec) {
  for (const auto& [name, text] : compiled.files) {
    spec.files[fmt::format("{}/{}", recipe_paths::kLogsInWorkspace, name)] = text;
  }
  const std::map<std::string, std::string_view> scripts{
      {"prepare", embedded::prepareScript()},
      {srt::kSetupScript, embedded::setupScript()},
      {srt::kInstallDynamo, embedded::installDynamoScript()},
      {"join-power", embedded::joinPowerScript()}};
  for (const auto& [name, text] : scripts) {
    spec.files[fmt::format("{}/{}", kScriptsFolder, name)] = text;
  }
}

}  // namespace

Strings srtSlurmCheckouts(const Pool& pool) {
  Strings checkouts;
  if (pool.srtSlurm) checkouts.push_back(*pool.srtSlurm);
  checkouts.emplace_back("utils/srt-slurm");
  return checkouts;
}

void addCompiledRecipe(const Assignment& assignment, const Point& point, const RecipeOnPool& onPool,
                       Spec& spec) {
  const srt::CompiledRecipe& compiled = onPool.compiled;
  const Row& row = point.spec.row;
  append(spec.container.mounts, onPool.recipe.mounts);
  mountHubCache(assignment.pool, spec.container.mounts);
  RecipeSpec recipe{.reference = assignment.launch.recipe.value_or(BoundRecipe{}).reference,
                    .ports = compiled.ports,
                    .srtSlurm = srtSlurmCheckouts(assignment.pool),
                    .wheelCache = takeWheelCache(assignment, spec.container.mounts),
                    .modelId = row.model(),
                    .networkInterface = assignment.pool.networkInterface,
                    .settingsScripts = {"benchmarks/runtime_settings.sh"},
                    .fixedVariables = keysOf(chosenVariables(assignment, point))};
  recipe.needsModelCopy = onPool.recipe.namesModelFolder;
  recipe.fixedVariables.emplace_back("VLLM_ENGINE_READY_TIMEOUT_S");
  if (row.isMultinode()) {
    recipe.settingsScripts.emplace_back("benchmarks/multi_node/runtime_settings.sh");
  }
  if (onPool.recipe.measuresPower) {
    recipe.powered = gpusOfWorkers(compiled);
    recipe.requiresPower = row.requiresPower();
    spec.env["POWER_PRODUCER_SHA"] = kNoPowerProducerCommit;
  }
  spec.recipe = std::move(recipe);

  overlay(spec.env, compiled.scriptEnv);
  overlay(spec.env,
          {{"SWEEPD_SCRIPTS", fmt::format("{}/{}", recipe_paths::kWorkspace, kScriptsFolder)},
           {"SWEEPD_CONFIGS", recipe_paths::kConfigs}});
  addFiles(compiled, spec);
  for (const auto& process : compiled.processes) {
    spec.processes.push_back(processOf(assignment, point, process, compiled.servedName));
  }
  spec.steps = {clientStep(assignment.launch, row, onPool, spec)};
}

void addRecipeForSrtctl(const Pool& pool, const BoundRecipe& recipe, Spec& spec) {
  constexpr auto kFile = ".sweepd/recipe.yaml";
  spec.files[kFile] = srt::yamlText(srt::withFabric(recipe, pool.fabric));
  overlay(spec.env, {{"SRT_RECIPE", kFile}, {"EVAL_SRT_RECIPE", kFile}});
}

}  // namespace sweepd
