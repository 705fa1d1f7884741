#include "daemon/loop/submission.hpp"

#include "daemon/policy/retry.hpp"
#include "recipes/launch/environment.hpp"
#include "recipes/launch/image.hpp"
#include "recipes/row/row.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMinuteMs = 60'000;
constexpr auto kEngineDeadline = "VLLM_ENGINE_READY_TIMEOUT_S";

/// 2 once the point has run out of this kind of time while still advancing.
int64_t patience(const Point& point, bool ofTheJob) {
  const std::vector<Setback> history = point.history;
  return std::ranges::any_of(history,
                             [&](const Setback& setback) {
                               return setback.extended &&
                                      (setback.cause == "slurm-abort") == ofTheJob;
                             })
             ? 2
             : 1;
}

ReadySpec readySpecOf(const std::optional<Readiness>& ready, const Point& point) {
  if (!ready) return {};
  ReadySpec spec{.wanted = true,
                 .path = ready->path,
                 .stallMs = ready->stallMs,
                 .limitMs = ready->limitMs * patience(point, false),
                 .logs = ready->logs};
  if (ready->completion) {
    spec.completionModel = ready->model.empty() ? textOf(point.row, "model") : ready->model;
  }
  return spec;
}

int64_t longestStartMs(const Launch& launch, const Point& point) {
  int64_t limit = readySpecOf(launch.ready, point).limitMs;
  for (const auto& service : launch.services) {
    limit = std::max(limit, readySpecOf(service.ready, point).limitMs);
  }
  return limit;
}

Environment jobEnvironment(const Assignment& assignment, const Point& point) {
  const Pool& pool = assignment.pool;
  std::string runner = assignment.runnerName;
  if (runner.empty()) runner = pool.runnerNames.empty() ? pool.sku + "_0" : pool.runnerNames[0];
  Environment env = rowEnvironment(point.row, point.plan.value("extra-fields", Strings{}));
  env.insert({{"RUNNER_NAME", runner},
              {"RESULT_FILENAME", resultStem(point.row, runner)},
              {"GITHUB_RUN_ID", std::to_string(point.sweepId)},
              {"GITHUB_RUN_ATTEMPT", std::to_string(point.history.size() + 1)},
              {"RECIPE_KEY", point.key},
              {"POOL_SKU", pool.sku}});
  if (const int64_t limit = longestStartMs(assignment.launch, point); limit > 0) {
    env[kEngineDeadline] = std::to_string(limit / 1000 + 600);
  }
  if (assignment.launch.submitsJobs) {
    // No agent picks a port where the launcher's jobs run, so each runner name has its own, and a
    // retry another.
    const int64_t lease = std::ranges::find(pool.runnerNames, runner) - pool.runnerNames.begin() +
                          std::ssize(pool.runnerNames) * std::ssize(point.history);
    env["PORT"] =
        std::to_string(pool.firstPort + 16 * lease % (pool.lastPort - pool.firstPort + 1));
    env["SALLOC_TIME_LIMIT"] = std::to_string((pool.timeLimitMs + kMinuteMs - 1) / kMinuteMs);
  }
  for (const Environment& layer : {point.plan.value("flags", Environment{}), pool.caches, pool.env,
                                   assignment.launch.env, additionalSettings(point.row)}) {
    for (const auto& [name, value] : layer) env[name] = value;
  }
  applyAcceptance(env, point.row, assignment.launch, point.plan.value("acceptance", 0.0));
  return env;
}

ProcessSpec processFor(const Launch& launch, const Point& point, const Layout& layout,
                       const Placement& placement) {
  const Service& service = *std::ranges::find(launch.services, placement.service, &Service::name);
  ProcessSpec process{service.name,     service.name,   service.role,
                      service.command,  service.env,    {},
                      service.after,    placement.node, placement.gpus,
                      placement.worker, placement.rank, readySpecOf(service.ready, point)};
  for (const auto& port : service.ports) process.ports.push_back(variableName(port));
  if (std::ranges::none_of(launch.services,
                           [](const Service& any) { return any.ready.has_value(); })) {
    process.ready = {.stallMs = Readiness::kStallMs, .limitMs = Readiness::kLimitMs};
  }
  // Only a worker's leader listens.
  if (placement.rank > 0) process.ready.wanted = false;
  if (service.role.empty()) {
    for (const auto& other : service.ready&& service.ready->countWorkers
                                 ? layout.placements
                                 : std::vector<Placement>{}) {
      const std::string& role =
          std::ranges::find(launch.services, other.service, &Service::name)->role;
      if (!role.empty()) {
        process.ready.workers[role] = std::max(process.ready.workers[role], other.worker + 1);
      }
    }
    return process;
  }
  process.name += "-" + std::to_string(placement.worker) +
                  (placement.ranks > 1 ? "." + std::to_string(placement.rank) : "");
  const Json& shape = isMultinode(point.row)
                          ? point.row[service.role == "decode" ? "decode" : "prefill"]
                          : point.row;
  process.env.insert({{"ROLE", service.role},
                      {"WORKER_INDEX", std::to_string(placement.worker)},
                      {"NODE_RANK", std::to_string(placement.rank)},
                      {"NNODES", std::to_string(placement.ranks)},
                      {"WORKER_TP", textOf(shape, "tp")},
                      {"WORKER_EP", textOf(shape, "ep")},
                      {"WORKER_DP_ATTN", textOf(shape, "dp-attn")}});
  return process;
}

void addSteps(const Assignment& assignment, const Point& point, int64_t slot, Spec& spec) {
  const Launch& launch = assignment.launch;
  const bool eval = isEval(point.row);
  Environment own = jobEnvironment(assignment, point);
  std::erase_if(own, [&](const auto& variable) {
    return spec.env.contains(variable.first) && spec.env.at(variable.first) == variable.second;
  });
  for (const int64_t conc :
       eval || launch.submitsJobs ? std::vector<int64_t>{0} : concurrencies(point.row)) {
    StepSpec& step = spec.steps.emplace_back(
        StepSpec{slot, conc, eval, eval && !launch.eval.empty() ? launch.eval : launch.run,
                 eval ? "" : launch.process, own});
    step.env.emplace("RESULT_FILENAME",
                     spec.env.contains("RESULT_FILENAME") ? spec.env.at("RESULT_FILENAME") : "");
    if (conc > 0) step.env["CONC"] = std::to_string(conc);
    if (eval && isMultinode(point.row) && !launch.submitsJobs) {
      step.env["CONC"] = std::to_string(evalConcurrencies(point.row).back());
    }
  }
}

Strings sbatchArgumentsFor(const Assignment& assignment, const Layout& layout,
                           int64_t timeLimitMs) {
  const Pool& pool = assignment.pool;
  Strings arguments;
  const auto option = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) arguments.push_back("--" + name + "=" + value);
  };
  option("partition", pool.partition);
  option("nodes", std::to_string(layout.nodes));
  option("ntasks-per-node", "1");
  option("gres", replaceAll(pool.gres, "{gpus}", std::to_string(layout.gpusPerNode)));
  option("time", std::to_string((timeLimitMs + kMinuteMs - 1) / kMinuteMs));
  option("account", pool.account);
  option("qos", pool.qos);
  if (pool.exclusive) arguments.emplace_back("--exclusive");
  arguments.insert(arguments.end(), pool.sbatchArguments.begin(), pool.sbatchArguments.end());
  Strings excluded = pool.exclude;
  excluded.insert(excluded.end(), assignment.exclude.begin(), assignment.exclude.end());
  option("exclude", join(excluded, ","));
  option("nodelist", assignment.probation);
  return arguments;
}

Spec plainSpec(const Assignment& assignment) {
  return {.token = assignment.token,
          .revision = assignment.sweep.revision,
          .root = assignment.sweep.root,
          .firstPort = assignment.pool.firstPort,
          .lastPort = assignment.pool.lastPort,
          .patterns = assignment.config.patterns};
}

void addHardware(const Assignment& assignment, const Point& point, const Layout& layout,
                 Spec& spec) {
  const Pool& pool = assignment.pool;
  spec.underSlurm = pool.slurm;
  spec.nodes = layout.nodes;
  spec.gpusPerNode = layout.gpusPerNode;
  spec.checks = {
      pool.gpuCheck, pool.gpuWaitMs, pool.freeDiskBytes, assignment.launch.requiredPaths, {}};
  const std::string model = textOf(point.row, "model");
  for (const auto& folder : pool.models) {
    for (const auto& name : std::set{model, model.substr(model.rfind('/') + 1)}) {
      spec.checks.modelCopies.push_back(folder + "/" + name);
    }
  }
  spec.container.kind = pool.container;
  spec.container.image = imageFile(pool, assignment.launch, point);
  spec.container.mounts = pool.mounts;
  for (const auto& [name, path] : pool.caches) spec.container.mounts.push_back(path + ":" + path);
  if (pool.slurm) return;
  spec.devicePool =
      sha256(assignment.config.cluster(pool.cluster)->workDir + "/" + pool.name).substr(0, 16);
  if (const auto listed = pool.env.find("CUDA_VISIBLE_DEVICES"); listed != pool.env.end()) {
    spec.devices = split(listed->second, ',');
  }
  while (std::ssize(spec.devices) < pool.gpus()) {
    spec.devices.push_back(std::to_string(spec.devices.size()));
  }
}

}  // namespace

Layout layoutOn(const Pool& pool, const Launch& launch, const Point& point) {
  return layOut(point.row, launch, pool.gpusPerNode, integerOf(point.plan, "nodes"));
}

int64_t gpusHeld(const Pool& pool, const Layout& layout) {
  return layout.nodes * (pool.exclusive ? pool.gpusPerNode : layout.gpusPerNode);
}

std::string imageFile(const Pool& pool, const Launch& launch, const Point& point) {
  if (pool.container.empty() || launch.submitsJobs) return "";
  const std::string image = textOf(point.row, "image");
  return image.starts_with('/') ? image
                                : pool.imageDir + "/" + imageFileName(image, pool.arch) +
                                      (pool.container == "pyxis" ? ".sqsh" : ".sif");
}

Submission jobFor(const Assignment& assignment, const std::vector<Point>& points) {
  const Launch& launch = assignment.launch;
  const Point& first = points.at(0);
  const Layout layout = layoutOn(assignment.pool, launch, first);
  Spec spec = plainSpec(assignment);
  spec.env = jobEnvironment(assignment, first);
  if (launch.shareServer) {
    for (const auto* name :
         {"CONC", "CONC_LIST", "EVAL_CONC", "EXP_NAME", "RESULT_FILENAME", "RECIPE_FINGERPRINT"}) {
      spec.env.erase(name);
    }
    spec.reset = launch.reset;
  }
  for (const auto& placement : layout.placements) {
    spec.processes.push_back(processFor(launch, first, layout, placement));
  }
  for (int64_t slot = 0; slot < std::ssize(points); ++slot) {
    addSteps(assignment, points[slot], slot, spec);
  }
  spec.scriptReady = readySpecOf(launch.ready, first);
  spec.scriptReady.completionModel.clear();
  spec.container.workspace =
      launch.workspace.empty() ? assignment.pool.workspace : launch.workspace;
  spec.submitsJobs = launch.submitsJobs;
  if (launch.submitsJobs) {
    // A launcher's time in the queue is unknown, so only silence can end it.
    if (!launch.ready) spec.scriptReady.stallMs = 60 * kMinuteMs;
    return {spec};
  }
  addHardware(assignment, first, layout, spec);
  const int64_t timeLimitMs = assignment.pool.timeLimitMs * patience(first, true);
  if (!spec.underSlurm) spec.timeLimitMs = timeLimitMs;
  return {
      spec, {}, spec.underSlurm ? sbatchArgumentsFor(assignment, layout, timeLimitMs) : Strings{}};
}

Submission preflightFor(const Assignment& assignment, const Point& point) {
  Spec spec = plainSpec(assignment);
  spec.env = jobEnvironment(assignment, point);
  spec.env["CUDA_VISIBLE_DEVICES"] = "";
  spec.env["PREFLIGHT"] = "1";
  spec.timeLimitMs = 30 * kMinuteMs;
  spec.steps.push_back({.command = assignment.launch.preflight});
  return {spec};
}

Submission importFor(const Assignment& assignment, const Point& point) {
  const Pool& pool = assignment.pool;
  Spec spec{.token = assignment.token,
            .timeLimitMs = 120 * kMinuteMs,
            .env = pool.env,
            .patterns = assignment.config.patterns};
  const std::string image = textOf(point.row, "image");
  const bool enroot = pool.container == "pyxis";
  Strings caches;
  for (const auto& [name, path] : pool.caches) caches.push_back(path);
  spec.env.insert({{"IMAGE_FILE", imageFile(pool, assignment.launch, point)},
                   {"IMAGE_URI", enroot ? enrootUri(image) : apptainerUri(image)},
                   {"CACHES", join(caches, "\n")},
                   {"IMAGE_ARCH", enroot ? pool.arch
                                         : replaceAll(replaceAll(pool.arch, "x86_64", "amd64"),
                                                      "aarch64", "arm64")}});
  // The lock spares a second download; the rename keeps a half-written image from ever being used.
  const std::string import =
      enroot ? R"(enroot import ${IMAGE_ARCH:+--arch "$IMAGE_ARCH"} --output "$part" "$IMAGE_URI")"
             : R"(apptainer pull ${IMAGE_ARCH:+--arch "$IMAGE_ARCH"} "$part" "$IMAGE_URI")";
  spec.steps.push_back({.command = R"(set -e
while IFS= read -r cache; do [ -z "$cache" ] || mkdir -p "$cache" || true; done <<<"$CACHES"
[ ! -e "$IMAGE_FILE" ] || exit 0
mkdir -p "${IMAGE_FILE%/*}"
exec 9>"$IMAGE_FILE.lock"
flock 9
[ ! -e "$IMAGE_FILE" ] || exit 0
part=$IMAGE_FILE.part
trap 'rm -f "$part"' EXIT
rm -f "$part"
)" + import + R"(
mv "$part" "$IMAGE_FILE")"});
  return {spec};
}

}  // namespace sweepd
