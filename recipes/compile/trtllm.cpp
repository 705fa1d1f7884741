#include "recipes/base/format.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/workers.hpp"

namespace sweepd::srt {
namespace {

bool bindsMemory(const Recipe& recipe, const Worker& worker) {
  const Json& stated = field(worker.role->engineOptions, "numa_memory_bind");
  const bool isDisaggregated = !worker.is(WorkerRole::Aggregated);
  if (stated.is_boolean()) return stated == true && (isDisaggregated || !recipe.isSchema1);
  return isDisaggregated && contains(std::array{"gb200", "gb300", "vrnvl72"}, recipe.gpuType);
}

std::string configFile(Compilation& job, const Role& role) {
  Json config = role.args;
  if (!job.recipe.isSchema1) config.emplace("enable_iter_perf_stats", false);
  if (job.recipe.servesDirectly()) config.emplace("return_perf_metrics", true);
  return job.addFile(fmt::format("trtllm_config_{}.yaml", role.name()), yamlText(config));
}

Strings commandOnDynamo(Compilation& job, const Worker& worker) {
  const Json& options = worker.role->engineOptions;
  Strings argv{"python3",      "-m",      "dynamo.trtllm",
               "--model-path", job.model, "--served-model-name",
               job.servedName};
  append(argv, modeFlags(worker));
  append(argv, {"--extra-engine-args", configFile(job, *worker.role), "--request-plane",
                job.recipe.dynamo.requestPlane});
  if (isTrue(options, "publish_events_and_metrics")) {
    argv.emplace_back("--publish-events-and-metrics");
  } else if (!job.recipe.isSchema1 && field(options, "publish_metrics") != false) {
    argv.emplace_back("--publish-metrics");
  }
  return argv;
}

Strings commandOfServer(Compilation& job, const Role& role) {
  Strings argv{"trtllm-serve", job.model, "--host", "0.0.0.0", "--port", job.publicPort()};
  for (const std::string key :
       {"tensor_parallel_size", "moe_expert_parallel_size", "pipeline_parallel_size"}) {
    if (!field(role.args, key).is_null()) append(argv, {"--" + key, textOf(role.args, key)});
  }
  append(argv, {"--config", configFile(job, role)});
  if (role.engineOptions.contains("served_model_name")) {
    append(argv, {"--served_model_name", job.servedName});
  }
  return argv;
}

}  // namespace

void addTrtllmWorker(Compilation& job, const Worker& worker) {
  const Recipe& recipe = job.recipe;
  Process process = workerProcess(job, worker, {worker.id(), worker.leader(), worker.gpus});
  Program& program = process.program;
  program.nodes = worker.nodes;
  program.mpiTasks = worker.allGpus();
  if (recipe.isSchema1) program.srunArguments.clear();
  if (bindsMemory(recipe, worker)) program.argv = {"numactl", "-m", "0,1"};
  program.argv.emplace_back("trtllm-llmapi-launch");
  append(program.argv,
         recipe.usesDynamo() ? commandOnDynamo(job, worker) : commandOfServer(job, *worker.role));
  append(program.argv, worker.role->extraArgs);

  process.env["TRTLLM_EPLB_SHM_NAME"] = fmt::format("moe_shared_{}", placeholders::kRandom);
  if (!recipe.isSchema1) {
    process.env.emplace("MASTER_ADDR", placeholders::ip(worker.leader()));
    process.env["MASTER_PORT"] = job.port("master:" + worker.id(), {worker.leader()});
  }
  const std::string port = recipe.usesDynamo() ? "" : job.publicPort();
  serveOn(job, process,
          {.worker = &worker, .node = worker.leader(), .port = port, .metricsPort = port});
  job.compiled.processes.push_back(std::move(process));
}

}  // namespace sweepd::srt
