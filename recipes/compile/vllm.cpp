#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/workers.hpp"

namespace sweepd::srt {
namespace {

/// vLLM looks for free ports from VLLM_PORT upwards.
constexpr int64_t kInternalPorts = 50;

/// How a worker's processes divide its work.
enum class Division {
  /// One engine over all nodes, whose first has the API. Data parallelism is left to vLLM.
  Whole,
  /// Data-parallel replicas that each span nodes.
  SpanningReplicas,
  /// Each node runs some replicas, and has an API.
  ReplicasOfNode,
  ReplicaOfGpu,
};

class VllmWorker {
 public:
  VllmWorker(Compilation& job, const Worker& worker)
      : job_(job),
        worker_(worker),
        role_(*worker.role),
        replicas_(sizeArgument(role_.args, "data-parallel-size")),
        replicaGpus_(sizeArgument(role_.args, "tensor-parallel-size") *
                     sizeArgument(role_.args, "pipeline-parallel-size") *
                     sizeArgument(role_.args, "prefill-context-parallel-size")),
        division_(chooseDivision()) {}

  void add() {
    int64_t index = 0;
    for (int64_t node = 0; node < std::ssize(worker_.nodes); ++node) {
      if (division_ != Division::ReplicaOfGpu) {
        addRank(Rank::onNode(worker_, node), index++);
        continue;
      }
      for (const int64_t gpu : worker_.gpus) {
        addRank({fmt::format("{}.{}", worker_.id(), index), worker_.nodes[node], {gpu}}, index);
        ++index;
      }
    }
  }

 private:
  [[nodiscard]] Division chooseDivision() const {
    const Recipe& recipe = job_.recipe;
    const bool isDataParallel =
        recipe.isSchema1 ? !argument(role_.args, "data-parallel-size").is_null() : replicas_ > 1;
    const bool isLeftToVllm =
        recipe.servesDirectly() || (!recipe.usesDynamo() && !worker_.spansNodes());
    if (!isDataParallel || isLeftToVllm) return Division::Whole;
    if (field(role_.engineOptions, "dp_launch_mode") == "per_gpu" && recipe.usesDynamo()) {
      return Division::ReplicaOfGpu;
    }
    if (replicas_ * replicaGpus_ != worker_.allGpus()) {
      throw InputError(fmt::format("`{}` has {} GPUs, and its parallel sizes multiply to {}",
                                   role_.name(), worker_.allGpus(), replicas_ * replicaGpus_));
    }
    return replicaGpus_ > std::ssize(worker_.gpus) ? Division::SpanningReplicas
                                                   : Division::ReplicasOfNode;
  }

  [[nodiscard]] bool eachProcessServes() const {
    return division_ == Division::ReplicasOfNode || division_ == Division::ReplicaOfGpu;
  }
  [[nodiscard]] int64_t localReplicas() const {
    return std::max<int64_t>(1, std::ssize(worker_.gpus) / replicaGpus_);
  }

  /// A preset's name or JSON; empty for none.
  [[nodiscard]] std::string connector() const {
    std::string name = textOf(role_.args, "connector");
    const bool usesEngines = job_.recipe.usesDynamo() || !worker_.is(WorkerRole::Aggregated);
    if (name.empty() && usesEngines) {
      name = role_.engineOptions.contains("connector") ? textOf(role_.engineOptions, "connector")
                                                       : "nixl";
    }
    return name == "none" || name == "null" ? "" : name;
  }

  [[nodiscard]] std::string transferConfig() const {
    std::string name = connector();
    if (name == "mooncake") {
      return pythonJson(
          {{"kv_connector", "MooncakeConnector"},
           {"kv_role", worker_.is(WorkerRole::Prefill) ? "kv_producer" : "kv_consumer"}});
    }
    if (name != "nixl" && name != "lmcache") return name;
    return pythonJson({{"kv_connector", name == "nixl" ? "NixlConnector" : "LMCacheConnectorV1"},
                       {"kv_role", "kv_both"}});
  }

  [[nodiscard]] bool masksGpus() const {
    return isTrue(role_.engineOptions, "set_visible_devices") ||
           isTrue(role_.engineOptions, "set_cuda_visible_devices");
  }

  [[nodiscard]] Strings deviceFlags(const Rank& rank) const {
    if (masksGpus()) return {};
    return {"--device-ids", fmt::format("{}", fmt::join(rank.gpus, ","))};
  }

  std::string rpcPort() { return job_.port("dp-rpc:" + worker_.id(), {worker_.leader()}); }

  Strings rankFlags(int64_t index) {
    const std::string leader = placeholders::ip(worker_.leader());
    Strings flags;
    if (division_ == Division::ReplicaOfGpu) {
      flags = {"--data-parallel-rank", std::to_string(index)};
    } else if (division_ == Division::ReplicasOfNode) {
      flags = {"--data-parallel-size-local", std::to_string(localReplicas()),
               "--data-parallel-start-rank", std::to_string(index * localReplicas())};
    } else if (worker_.spansNodes()) {
      flags = {"--master-addr", leader,
               "--nnodes",      std::to_string(worker_.nodes.size()),
               "--node-rank",   std::to_string(index)};
    }
    if (division_ != Division::Whole) {
      append(flags, {"--data-parallel-address", leader, "--data-parallel-rpc-port", rpcPort()});
    }
    if (division_ == Division::ReplicasOfNode) flags.emplace_back("--data-parallel-hybrid-lb");
    if (index > 0 && !eachProcessServes()) flags.emplace_back("--headless");
    return flags;
  }

  /// Without what sweepd sets itself.
  Json recipeArguments(const std::string& eventPort) {
    Json args = role_.args;
    dropArguments(args, {"connector", "master-port", "data-parallel-rpc-port"});
    if (division_ == Division::ReplicasOfNode || division_ == Division::SpanningReplicas) {
      dropArguments(args, {"data-parallel-size-local", "data-parallel-start-rank",
                           "data-parallel-hybrid-lb", "headless"});
    }
    const bool needsRpcPort =
        replicas_ > 1 || !argument(role_.args, "data-parallel-rpc-port").is_null();
    if (division_ == Division::Whole && needsRpcPort) args["data-parallel-rpc-port"] = rpcPort();
    moveOwnEvents(args, eventPort);
    return args;
  }

  Strings commandOnDynamo(const Rank& rank, int64_t index, const std::string& eventPort) {
    Strings argv{"python3",      "-m", "dynamo.vllm", "--model", job_.model, "--served-model-name",
                 job_.servedName};
    append(argv, modeFlags(worker_));
    if (!connector().empty()) append(argv, {"--kv-transfer-config", transferConfig()});
    append(argv, deviceFlags(rank));
    append(argv, rankFlags(index));
    append(argv, {"--request-plane", job_.recipe.dynamo.requestPlane});
    append(argv, dumpFlags(rank));
    append(
        argv,
        eventFlags(role_,
                   {{"publisher", "zmq"}, {"topic", "kv-events"}, {"enable_kv_cache_events", true}},
                   eventPort));
    append(argv, flagsOf(recipeArguments(eventPort)));
    return argv;
  }

  Strings commandOfServer(const Rank& rank, int64_t index, const std::string& apiPort,
                          const std::string& eventPort) {
    Json args = recipeArguments(eventPort);
    dropArguments(args, {"host", "port", "headless", "master-addr", "nnodes", "node-rank"});
    if (apiPort.empty()) dropArguments(args, {"api-server-count"});
    args.emplace("served-model-name", job_.servedName);
    if (!connector().empty() && !job_.recipe.isSchema1) {
      args.emplace("kv-transfer-config", transferConfig());
    }

    Strings argv{"vllm", "serve", job_.model};
    if (!apiPort.empty()) append(argv, {"--host", "0.0.0.0", "--port", apiPort});
    append(argv, rankFlags(index));
    append(argv, deviceFlags(rank));
    append(argv, flagsOf(args));
    return argv;
  }

  /// vLLM adds a replica's rank to both of these.
  std::string sideChannelPort(const Rank& rank) {
    if (eachProcessServes()) return job_.port("nixl:" + worker_.id(), worker_.nodes, replicas_);
    return job_.port("nixl:" + rank.id, {rank.node}, replicas_);
  }

  std::string eventPort(const Rank& rank) {
    const bool publishes = role_.kvEvents || !argument(role_.args, "kv-events-config").is_null();
    return job_.port("kv-events:" + rank.id, {rank.node}, publishes ? replicas_ : localReplicas());
  }

  void addRank(const Rank& rank, int64_t index) {
    const bool serves = index == 0 || eachProcessServes();
    const bool usesDynamo = job_.recipe.usesDynamo();
    const std::string apiPort =
        serves && !usesDynamo ? job_.port(apiPortName(job_, rank), {rank.node}) : "";
    const std::string events = eventPort(rank);
    const std::string sideChannel = sideChannelPort(rank);

    Process process = workerProcess(job_, worker_, rank);
    Program& program = process.program;
    program.argv = usesDynamo ? commandOnDynamo(rank, index, events)
                              : commandOfServer(rank, index, apiPort, events);
    append(program.argv, role_.extraArgs);
    if (worker_.spansNodes() && !eachProcessServes()) {
      append(program.argv,
             {"--master-port", job_.port("master:" + worker_.id(), {worker_.leader()})});
    }
    program.picksOwnGpus = !masksGpus();
    if (program.picksOwnGpus) process.env.erase("CUDA_VISIBLE_DEVICES");
    overlay(process.env, {{"DYN_VLLM_KV_EVENT_PORT", events},
                          {"VLLM_NIXL_SIDE_CHANNEL_PORT", sideChannel},
                          {"VLLM_NIXL_SIDE_CHANNEL_HOST", placeholders::ip(rank.node)}});
    if (worker_.spansNodes()) {
      process.env.erase("VLLM_PORT");
      program.unset = {"VLLM_PORT"};
    } else {
      process.env["VLLM_PORT"] = job_.port("vllm:" + rank.id, {rank.node}, kInternalPorts);
    }

    Endpoint endpoint{.worker = &worker_,
                      .node = rank.node,
                      .port = apiPort,
                      .sidePort = sideChannel,
                      .metricsPort = apiPort,
                      .dataParallelRanks = replicas_ > 1 ? localReplicas() : 1};
    if (connector() == "mooncake" ||
        mentions(textOf(argument(role_.args, "kv-transfer-config")), "\"MooncakeConnector\"")) {
      endpoint.sidePort = job_.port("bootstrap:" + worker_.id(), {worker_.leader()});
      process.env["VLLM_MOONCAKE_BOOTSTRAP_PORT"] = endpoint.sidePort;
    }
    if (serves) serveOn(job_, process, std::move(endpoint));
    job_.compiled.processes.push_back(std::move(process));
  }

  Compilation& job_;
  const Worker& worker_;
  const Role& role_;
  int64_t replicas_;
  int64_t replicaGpus_;
  Division division_;
};

}  // namespace

void addVllmWorker(Compilation& job, const Worker& worker) { VllmWorker(job, worker).add(); }

}  // namespace sweepd::srt
