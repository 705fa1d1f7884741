#include "daemon/dispatch/benchmark_job.hpp"

#include <algorithm>

#include "cluster/jobs/slurm_options.hpp"
#include "daemon/dispatch/images.hpp"
#include "daemon/dispatch/job_environment.hpp"
#include "daemon/dispatch/pool_spec.hpp"
#include "daemon/dispatch/recipe_job.hpp"
#include "daemon/policy/routing.hpp"
#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// A launcher's time in the queue is unknown, so only silence can end it.
constexpr Duration kLauncherStall = 60min;

/// They differ between the points that share a server, so only the steps get them.
constexpr std::array kVariablesOfOnePoint{"CONC",     "CONC_LIST",       "EVAL_CONC",
                                          "EXP_NAME", "RESULT_FILENAME", "RECIPE_FINGERPRINT"};

/// As InferenceX's workflows do between its launcher and its processor.
constexpr auto kReadPowerProducer =
    "[[ ! -f power-producer-sha.txt ]] || export POWER_PRODUCER_SHA=$(<power-producer-sha.txt)\n";

std::map<std::string, int64_t> countWorkersByRole(const Launch& launch, const Layout& layout) {
  std::map<std::string, int64_t> workers;
  for (const auto& placement : layout.placements) {
    const auto role = launch.service(placement.service).role;
    if (!role) continue;
    int64_t& count = workers[nameOf(*role)];
    count = std::max(count, placement.worker + 1);
  }
  return workers;
}

ReadySpec readinessOfProcess(const Launch& launch, const Point& point, const Layout& layout,
                             const Placement& placement) {
  const bool anyServiceIsProbed = std::ranges::any_of(
      launch.services, [](const Service& any) { return any.ready.has_value(); });
  if (!anyServiceIsProbed) return {.stall = Readiness::kStall, .limit = Readiness::kLimit};

  const Service& service = launch.service(placement.service);
  ReadySpec ready = readySpecFor(service.ready, point);
  // Only a worker's leader listens.
  if (placement.rank > 0) ready.wanted = false;
  const bool isFrontEnd = !service.role;
  if (isFrontEnd && service.ready && service.ready->countWorkers) {
    ready.workers = countWorkersByRole(launch, layout);
  }
  return ready;
}

ProcessSpec processFor(const Launch& launch, const Point& point, const Layout& layout,
                       const Placement& placement) {
  const Service& service = launch.service(placement.service);
  ProcessSpec process{.name = service.name,
                      .service = service.name,
                      .command = service.command,
                      .env = service.env,
                      .after = service.after,
                      .node = placement.node,
                      .gpus = placement.gpus,
                      .worker = placement.worker,
                      .rank = placement.rank,
                      .ready = readinessOfProcess(launch, point, layout, placement)};
  for (const auto& [name, value] : point.spec.plan.settings.environment()) process.env.erase(name);
  for (const auto& port : service.ports) process.ports.push_back(variableName(port));
  for (const auto& [port, span] : service.portSpans) process.portSpans[variableName(port)] = span;
  process.stepArguments = service.srunArguments;
  if (!service.role) return process;

  process.role = nameOf(*service.role);
  process.name += fmt::format("-{}", placement.worker);
  if (placement.ranks > 1) process.name += fmt::format(".{}", placement.rank);
  const Json& block = point.spec.row.block(*service.role);
  process.env.insert({{"ROLE", process.role},
                      {"WORKER_INDEX", std::to_string(placement.worker)},
                      {"NODE_RANK", std::to_string(placement.rank)},
                      {"NNODES", std::to_string(placement.ranks)},
                      {"WORKER_TP", textOf(block, "tp")},
                      {"WORKER_EP", textOf(block, "ep")},
                      {"WORKER_DP_ATTN", textOf(block, "dp-attn")}});
  return process;
}

/// What the point's steps need beyond the variables of the whole job.
Environment stepEnvironment(const Assignment& assignment, const Point& point,
                            const Environment& ofJob) {
  Environment own = jobEnvironment(assignment, point);
  std::erase_if(own, [&](const auto& variable) {
    const auto inherited = ofJob.find(variable.first);
    // The agent looks for a step's result under this name.
    return variable.first != "RESULT_FILENAME" && inherited != ofJob.end() &&
           inherited->second == variable.second;
  });
  return own;
}

std::vector<StepSpec> stepsFor(const Assignment& assignment, const Point& point, int64_t slot,
                               const Environment& ofJob) {
  const Launch& launch = assignment.launch;
  const Row& row = point.spec.row;
  StepSpec step{.slot = slot,
                .eval = row.isEval(),
                .command = launch.commandFor(row.kind()),
                .process = row.isEval() ? "" : launch.process,
                .env = stepEnvironment(assignment, point, ofJob)};
  if (launch.submitsJobs) {
    if (!step.process.empty()) step.process.insert(0, kReadPowerProducer);
    return {step};
  }
  if (row.isEval()) {
    if (row.isMultinode()) step.env["CONC"] = std::to_string(row.evalConcurrencies().back());
    return {step};
  }

  std::vector<StepSpec> steps;
  for (const int64_t conc : row.concurrencies()) {
    step.conc = conc;
    step.env["CONC"] = std::to_string(conc);
    steps.push_back(step);
  }
  return steps;
}

void addChecksOfPoint(const Pool& pool, const Launch& launch, const Row& row, Spec& spec) {
  constexpr auto kPythonVariable = "INFERENCEX_RESULTS_PYTHON";
  spec.checks.paths = launch.requiredPaths;
  spec.checks.modelCopies = modelCopiesOn(pool, row);
  const bool runsProcessor =
      mentions(launch.process, kPythonVariable) && !row.isEval() && !row.isAgentic();
  // The node check has the agent's PATH, and not the job's.
  const bool isOnOwnPath = spec.env.contains("PATH");
  if (runsProcessor && !isOnOwnPath) {
    spec.checks.resultsPython =
        spec.env.contains(kPythonVariable) ? spec.env.at(kPythonVariable) : "python3";
  }
}

/// The launch's own commands, without the hardware that they run on.
Spec specOfCommands(const Assignment& assignment, const std::vector<Point>& points,
                    const Layout& layout) {
  const Launch& launch = assignment.launch;
  const Point& first = points.front();
  Spec spec = specInRevision(assignment);
  spec.env = jobEnvironment(assignment, first);
  spec.container.workspace = launch.workspace.value_or(assignment.pool.container.workspace);
  if (launch.compilesRecipe()) return spec;

  if (launch.shareServer) {
    for (const auto* name : kVariablesOfOnePoint) spec.env.erase(name);
    spec.reset = launch.reset;
  }
  for (const auto& placement : layout.placements) {
    spec.processes.push_back(processFor(launch, first, layout, placement));
  }
  for (int64_t slot = 0; slot < std::ssize(points); ++slot) {
    append(spec.steps, stepsFor(assignment, points[slot], slot, spec.env));
  }
  spec.scriptReady = readySpecFor(launch.ready, first);
  // A request of sweepd's could disturb what the script's own client measures.
  spec.scriptReady.completionModel.reset();
  return spec;
}

}  // namespace

Spec specInRevision(const Assignment& assignment) {
  return {.token = assignment.token,
          .revision = assignment.sweep.spec.revision,
          .root = assignment.sweep.spec.root,
          .firstPort = assignment.pool.firstPort,
          .lastPort = assignment.pool.lastPort,
          .patterns = assignment.config.patterns,
          .artifacts = assignment.config.artifacts};
}

Submission benchmarkJob(const Assignment& assignment, const std::vector<Point>& points) {
  SWEEPD_CHECK(!points.empty());
  const Pool& pool = assignment.pool;
  const Launch& launch = assignment.launch;
  const Point& first = points.front();
  const Layout layout = layoutOn(pool, launch, first.spec);
  Spec spec = specOfCommands(assignment, points, layout);
  if (launch.submitsJobs) {
    spec.submitsJobs = true;
    if (!launch.ready) spec.scriptReady.stall = kLauncherStall;
    if (launch.recipe) addRecipeForSrtctl(pool, *launch.recipe, spec);
    return {.spec = std::move(spec)};
  }

  addPoolSettings(assignment.config, pool, layout, spec);
  addChecksOfPoint(pool, launch, first.spec.row, spec);
  spec.container.image = imageFileOn(pool, first.spec.row.image()).value_or("");
  Duration timeLimit = pool.timeLimit;
  Strings argumentsOfRecipe;
  if (const BoundRecipe* bound = launch.recipeToCompile()) {
    const RecipeOnPool onPool = compileOn(pool, *bound, first.spec.row);
    addCompiledRecipe(assignment, first, onPool, spec);
    timeLimit = std::min(timeLimit, onPool.recipe.timeLimit.value_or(timeLimit));
    argumentsOfRecipe = onPool.recipe.sbatchArguments;
  }
  addMountChecks(spec);
  if (!pool.isScheduled()) spec.timeLimit = timeLimitFor(first, timeLimit);
  spec.hold = assignment.hold;

  JobRequest request = pool.jobRequest(layout.nodes, layout.gpusPerNode);
  request.timeLimit = timeLimitFor(first, timeLimit);
  if (assignment.timeByHistory)
    request.timeLimit = std::min(request.timeLimit, *assignment.timeByHistory);
  if (const Team* team = assignment.team(); team != nullptr && team->account)
    request.account = *team->account;
  append(request.excludedNodes, assignment.excludedNodes);
  request.extraArguments = slurm::overlayArguments(argumentsOfRecipe, request.extraArguments);
  return {.spec = std::move(spec), .arguments = pool.backend->submitArguments(request)};
}

}  // namespace sweepd
