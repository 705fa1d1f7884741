#include "recipes/compile/client.hpp"

#include "recipes/base/format.hpp"
#include "recipes/compile/arguments.hpp"

namespace sweepd::srt {
namespace {

std::string localUrl(Compilation& job) { return "http://localhost:" + job.publicPort(); }

int64_t gpusOfRole(const Topology& topology, WorkerRole kind) {
  int64_t gpus = 0;
  for (const auto& worker : topology.workers) {
    if (worker.is(kind)) gpus += worker.role->gpus.value_or(worker.allGpus());
  }
  return gpus;
}

/// It measures the row's concurrencies, which may be fewer than the recipe's.
Strings saBenchCommand(Compilation& job) {
  const Topology& topology = job.topology;
  const auto setting = [&](const char* key, const Json& fallback) {
    const Json& value = field(job.recipe.client.settings, key);
    const Json& chosen = value.is_null() ? fallback : value;
    return chosen.is_boolean() ? textOf(chosen) : pythonText(chosen);
  };
  const bool isDisaggregated = job.recipe.isDisaggregated();
  const int64_t prefill = gpusOfRole(topology, WorkerRole::Prefill);
  const int64_t decode = gpusOfRole(topology, WorkerRole::Decode);
  const int64_t all =
      isDisaggregated ? prefill + decode : std::ssize(topology.workerNodes) * topology.nodeSize;
  return {"bash",
          "/srtctl-benchmarks/sa-bench/bench.sh",
          localUrl(job),
          setting("isl", job.row.inputLength()),
          setting("osl", job.row.outputLength()),
          fmt::format("{}", fmt::join(job.row.concurrencies(), "x")),
          setting("req_rate", "inf"),
          job.model,
          job.servedName,
          textOf(isDisaggregated),
          std::to_string(all),
          std::to_string(prefill),
          std::to_string(decode),
          setting("random_range_ratio", "0.8"),
          setting("num_prompts_mult", 10),
          setting("num_warmup_mult", 2),
          setting("custom_tokenizer", ""),
          setting("use_chat_template", true),
          "random",
          "",
          "false"};
}

Environment workerAddresses(const Compilation& job) {
  Environment env;
  const auto addItem = [&](const std::string& name, const std::string& item) {
    std::string& list = env[name];
    list += list.empty() ? item : "," + item;
  };
  const Worker* previous = nullptr;
  for (const auto& endpoint : job.endpoints) {
    const bool isLeader = std::exchange(previous, endpoint.worker) != endpoint.worker;
    if (!isLeader) continue;
    const std::string prefix = "SRT_" + variableName(endpoint.worker->role->name());
    const std::string address = placeholders::ip(endpoint.node);
    addItem(prefix + "_IPS", address);
    if (!endpoint.port.empty()) addItem(prefix + "_ENDPOINTS", endpoint.address());
    if (endpoint.metricsPort.empty()) continue;
    const char* path =
        job.recipe.hasFrontend(FrontendType::TrtllmServe) ? "/prometheus/metrics" : "/metrics";
    addItem("AIPERF_SERVER_METRICS_URLS",
            fmt::format("http://{}:{}{}", address, endpoint.metricsPort, path));
  }
  return env;
}

/// What InferenceX's launcher adds. August's recipes state theirs themselves.
Environment launcherVariables(const Compilation& job) {
  const Row& row = job.row;
  if (job.recipe.isSchema1) return {};
  Environment env{{"RESULT_DIR", row.isAgentic() ? "/logs/agentic" : "/logs"}};
  if (row.isAgentic() && !row.isMultinode()) env["AGENTIC_OUTPUT_DIR"] = "/logs";
  if (row.isAgentic() && row.isMultinode()) {
    env["ENABLE_AGENTX_POWER"] = job.recipe.measuresPower ? "1" : "0";
  }
  return env;
}

Process evalProcess(Compilation& job) {
  Strings argv{"bash", "/srtctl-benchmarks/lm-eval/bench.sh", localUrl(job),
               recipe_paths::kWorkspace};
  if (!job.recipe.isSchema1 && job.row.isMultinode()) {
    argv[1] = "/infmax-workspace/benchmarks/multi_node/srt_eval.sh";
  }
  if (!job.recipe.isSchema1 && !job.row.isMultinode()) {
    argv = {"bash", "/infmax-workspace/benchmarks/single_node/srt_eval.sh", localUrl(job),
            "/logs/infx-eval-exit-code"};
  }
  Process eval{
      .id = "eval",
      .program = {.role = "eval", .argv = std::move(argv), .nodes = {job.topology.entrance()}},
      .env = job.recipe.environment};
  overlay(eval.env, {{"EVAL_ONLY", "true"}, {"RUN_EVAL", "true"}, {"MODEL_NAME", job.servedName}});
  return eval;
}

}  // namespace

Process clientProcess(Compilation& job) {
  if (job.row.isEval()) return evalProcess(job);
  const Recipe& recipe = job.recipe;
  const bool isOldRouter = recipe.isSchema1 && recipe.hasFrontend(FrontendType::SglangRouter);
  const bool isCustom = recipe.client.type == ClientType::Custom;
  Process client{
      .id = "client",
      .program = {.role = "client",
                  .nodes = {isCustom ? job.topology.client : job.topology.entrance()},
                  .srunArguments = recipe.srunArguments},
      .env = {{"SRT_FRONTEND_HOST", placeholders::ip(job.topology.entrance())},
              {"SRT_FRONTEND_PORT", job.publicPort()},
              {"SRTCTL_FRONTEND_TYPE", isOldRouter ? "sglang" : nameOf(recipe.frontend.type)}}};
  overlay(client.env, job.wheelVariables());
  overlay(client.env, recipe.environment);
  if (recipe.measuresPower) client.env["SRT_MEASUREMENT_WINDOW_DIR"] = "/logs/power/windows";
  if (!isCustom) {
    client.program.argv = saBenchCommand(job);
    return client;
  }
  client.program.argv = {"bash", "-lc", textOf(recipe.client.settings, "command")};
  for (const Environment& layer :
       {workerAddresses(job), recipe.client.env, launcherVariables(job)}) {
    overlay(client.env, layer);
  }
  return client;
}

}  // namespace sweepd::srt
