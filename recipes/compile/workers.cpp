#include "recipes/compile/workers.hpp"

#include "recipes/base/format.hpp"
#include "recipes/compile/arguments.hpp"

namespace sweepd::srt {
namespace {

/// srtctl passes these values through Python's `format_map`.
std::string withNodeNames(const std::string& value, const Compilation& job, int64_t node) {
  std::string text = replaceAll(value, "{node}", placeholders::host(node));
  text = replaceAll(text, "{node_id}", std::to_string(node - job.topology.workerNodes.front()));
  return mentions(text, "{{") ? replaceAll(replaceAll(text, "{{", "{"), "}}", "}") : text;
}

Environment mooncakeVariables(const Compilation& job, const Service& master, const Worker& worker,
                              int64_t node) {
  const std::string infra = placeholders::ip(job.topology.infra);
  Environment env;
  const bool roleNamesHost =
      !job.recipe.isSchema1 && worker.role->env.contains("MOONCAKE_LOCAL_HOSTNAME");
  if (!roleNamesHost) env["MOONCAKE_LOCAL_HOSTNAME"] = placeholders::ip(node);
  for (const auto& [name, value] : field(master.options, "worker_env").items()) {
    env[name] = pythonText(value);
  }
  env["MOONCAKE_MASTER"] = fmt::format("{}:{}", infra, placeholders::port("mooncake"));
  env["MOONCAKE_TE_META_DATA_SERVER"] =
      fmt::format("http://{}:{}/metadata", infra, placeholders::port("mooncake-metadata"));
  if (worker.role->engine == Engine::Vllm) {
    env["MOONCAKE_CONFIG_PATH"] = "/logs/mooncake_store_config.json";
  }
  return env;
}

Environment workerVariables(Compilation& job, const Worker& worker, const Rank& rank) {
  const Recipe& recipe = job.recipe;
  const bool isTrtllm = worker.role->engine == Engine::Trtllm;
  Environment env{{"HEAD_NODE_IP", placeholders::ip(job.topology.head)}};
  if (recipe.usesDynamo() || recipe.isSchema1) {
    overlay(env, job.dynamoVariables());
    env["DYN_SYSTEM_PORT"] = job.port("system:" + rank.id, {rank.node});
    env["DYN_LOG"] = "info,dynamo_runtime::pipeline::network::ingress::push_handler=warn";
    if (isTrtllm) env.erase("DYN_REQUEST_PLANE");
  }
  for (const Environment& layer : {worker.role->env, job.wheelVariables(), recipe.environment}) {
    for (const auto& [name, value] : layer) {
      env[name] = isTrtllm ? value : withNodeNames(value, job, rank.node);
    }
  }
  // One number in the recipe would be the same for all workers of a node.
  if (env.contains("DYN_SYSTEM_PORT")) {
    env["DYN_SYSTEM_PORT"] = job.port("system:" + rank.id, {rank.node});
  }
  if (std::ssize(rank.gpus) < job.topology.nodeSize) {
    env["CUDA_VISIBLE_DEVICES"] = fmt::format("{}", fmt::join(rank.gpus, ","));
  }
  if (const Service* master = recipe.service(ServiceType::MooncakeMaster)) {
    overlay(env, mooncakeVariables(job, *master, worker, rank.node));
  }
  return env;
}

}  // namespace

void addWorkers(Compilation& job) {
  using enum Engine;
  static const std::map<Engine, void (*)(Compilation&, const Worker&)> adders{
      {Sglang, addSglangWorker},         {Vllm, addVllmWorker},
      {Trtllm, addTrtllmWorker},         {Atom, addAtomWorker},
      {TokenSpeed, addTokenSpeedWorker}, {TileRt, addTileRtWorker}};
  const Strings infrastructure = job.probedProcesses();
  for (const auto& worker : job.topology.workers) adders.at(worker.role->engine)(job, worker);
  for (auto& process : job.compiled.processes) {
    if (process.workerRole) process.after = infrastructure;
  }
}

Rank Rank::onNode(const Worker& worker, int64_t index) {
  return {fmt::format("{}.{}", worker.id(), index), worker.nodes.at(index), worker.gpus};
}

Process workerProcess(Compilation& job, const Worker& worker, const Rank& rank) {
  return {.id = rank.id,
          .program = {.role = worker.role->name(),
                      .before = job.preparations(),
                      .nodes = {rank.node},
                      .image = worker.role->image,
                      .srunArguments = job.recipe.srunArguments},
          .env = workerVariables(job, worker, rank),
          .workerRole = worker.role->kind,
          .worker = worker.index,
          .gpus = rank.gpus};
}

std::string apiPortName(const Compilation& job, const Rank& rank) {
  return job.recipe.servesDirectly() ? "public" : "http:" + rank.id;
}

void serveOn(Compilation& job, Process& process, Endpoint endpoint) {
  if (job.recipe.usesDynamo()) {
    ++job.dynamoInstances[endpoint.worker->is(WorkerRole::Prefill) ? "prefill" : "decode"];
    endpoint.port = process.env.at("DYN_SYSTEM_PORT");
    endpoint.metricsPort = endpoint.port;
    process.program.port = endpoint.port;
    process.probe = {.path = "/health", .isAdvisory = true};
  } else {
    process.program.port = endpoint.port;
    process.program.isEntrance = job.recipe.servesDirectly();
    const bool listsModels =
        job.recipe.servesDirectly() && !job.recipe.hasFrontend(FrontendType::TrtllmServe);
    process.probe = {.path = "/health", .listsModels = listsModels};
  }
  job.endpoints.push_back(std::move(endpoint));
}

Strings modeFlags(const Worker& worker) {
  if (worker.is(WorkerRole::Aggregated)) return {};
  return {"--disaggregation-mode", worker.role->name()};
}

Strings dumpFlags(const Rank& rank) {
  return {"--dump-config-to",
          fmt::format("{}/{}_config.json", placeholders::kLogs, placeholders::host(rank.node))};
}

Strings eventFlags(const Role& role, Json defaults, const std::string& port) {
  if (!role.kvEvents) return {};
  defaults.update(*role.kvEvents);
  defaults["endpoint"] = "tcp://*:" + port;
  return {"--kv-events-config", pythonJson(defaults)};
}

void moveOwnEvents(Json& args, const std::string& port) {
  const Json& written = argument(args, "kv-events-config");
  Json config = written.is_string() ? Json::parse(textOf(written), nullptr, false) : written;
  if (!config.is_object()) return;
  config["endpoint"] = "tcp://*:" + port;
  dropArguments(args, {"kv-events-config"});
  args["kv-events-config"] = dump(config);
}

}  // namespace sweepd::srt
