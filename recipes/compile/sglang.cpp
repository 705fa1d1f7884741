#include "recipes/base/format.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/workers.hpp"

namespace sweepd::srt {
namespace {

// With DP attention SGLang derives ports from that of --dist-init-addr, or else from --port.
constexpr int kHandshakeOffset = 13;
constexpr int kBlockOffsetWithoutDistInit = 233;
constexpr int64_t kPortsBeforeRanks = 7;

int64_t dataParallelSize(const Json& args) {
  return std::max(sizeArgument(args, "data-parallel-size"), sizeArgument(args, "dp-size"));
}

std::string apiPort(Compilation& job, const Worker& worker, const Rank& rank) {
  const std::string name = apiPortName(job, rank);
  const Json& args = worker.role->args;
  std::string port = job.port(name, {rank.node});
  if (argument(args, "enable-dp-attention") == true && !worker.spansNodes()) {
    const int64_t ranks = dataParallelSize(args);
    job.addPortOffsets(name, 0, ranks);
    job.addPortOffsets(name, kHandshakeOffset, 1);
    job.addPortOffsets(name, kBlockOffsetWithoutDistInit,
                       std::max<int64_t>(kHandshakeOffset + 1, kPortsBeforeRanks + ranks));
  }
  return port;
}

/// A decode worker binds none: it is told that of the first prefill worker.
std::string bootstrapPort(Compilation& job, const Worker& worker) {
  const Worker& owner = worker.is(WorkerRole::Prefill) ? worker : job.topology.workers.front();
  return job.port("bootstrap:" + owner.id(), {owner.leader()});
}

Strings spanFlags(Compilation& job, const Worker& worker, int64_t index) {
  if (!worker.spansNodes()) return {};
  const int64_t span = std::max<int64_t>(kHandshakeOffset + 1,
                                         kPortsBeforeRanks + dataParallelSize(worker.role->args));
  return {"--dist-init-addr",
          placeholders::ip(worker.leader()) + ":" +
              job.port("dist-init:" + worker.id(), worker.nodes, span),
          "--nnodes",
          std::to_string(worker.nodes.size()),
          "--node-rank",
          std::to_string(index)};
}

Strings roleFlags(Compilation& job, const Worker& worker) {
  const bool hasLaterFlags = !job.recipe.usesDynamo() && !job.recipe.isSchema1;
  Strings flags;
  const bool statesMetrics =
      worker.role->args.contains("enable-metrics") || worker.role->args.contains("enable_metrics");
  if (hasLaterFlags && !statesMetrics) flags.emplace_back("--enable-metrics");
  append(flags, modeFlags(worker));
  if (hasLaterFlags && !worker.is(WorkerRole::Aggregated)) {
    flags.emplace_back("--skip-server-warmup");
  }
  if (worker.is(WorkerRole::Prefill)) {
    append(flags, {"--disaggregation-bootstrap-port", bootstrapPort(job, worker)});
  }
  return flags;
}

void addSglangRank(Compilation& job, const Worker& worker, int64_t index) {
  const Recipe& recipe = job.recipe;
  const Role& role = *worker.role;
  const Rank rank = Rank::onNode(worker, index);
  const std::string port = index == 0 ? apiPort(job, worker, rank) : "0";
  Json args = role.args;
  dropArguments(args, {"model-path", "served-model-name", "nccl-port", "port", "dist-init-addr"});
  if (!argument(args, "disaggregation-bootstrap-port").is_null()) {
    dropArguments(args, {"disaggregation-bootstrap-port"});
    args["disaggregation-bootstrap-port"] = bootstrapPort(job, worker);
  }
  std::string events;
  if (role.kvEvents || !argument(args, "kv-events-config").is_null()) {
    events = job.port("kv-events:" + rank.id, {rank.node}, dataParallelSize(args));
    moveOwnEvents(args, events);
  }

  Process process = workerProcess(job, worker, rank);
  Strings& argv = process.program.argv;
  argv = {"python3",
          "-m",
          recipe.usesDynamo() ? "dynamo.sglang" : "sglang.launch_server",
          "--model-path",
          job.model,
          "--served-model-name",
          job.servedName,
          "--host",
          "0.0.0.0",
          "--port",
          port,
          "--nccl-port",
          job.port("nccl:" + rank.id, {rank.node})};
  append(argv, roleFlags(job, worker));
  append(argv, spanFlags(job, worker, index));
  if (recipe.usesDynamo()) append(argv, dumpFlags(rank));
  append(argv, eventFlags(role, {{"publisher", "zmq"}, {"topic", "kv-events"}}, events));
  if (recipe.usesDynamo()) append(argv, {"--request-plane", recipe.dynamo.requestPlane});
  append(argv, flagsOf(args));
  append(argv, role.extraArgs);
  if (!recipe.isSchema1) {
    process.env.insert(
        {{"SGLANG_PYSPY_DUMP_BEFORE_CRASH", "0"}, {"SGLANG_CUDA_COREDUMP_BEFORE_CRASH", "0"}});
  }
  if (index == 0) {
    serveOn(job, process,
            {.worker = &worker,
             .node = rank.node,
             .port = port,
             .sidePort = worker.is(WorkerRole::Prefill) ? bootstrapPort(job, worker) : "",
             .metricsPort = port});
  }
  job.compiled.processes.push_back(std::move(process));
}

}  // namespace

void addSglangWorker(Compilation& job, const Worker& worker) {
  for (int64_t index = 0; index < std::ssize(worker.nodes); ++index) {
    addSglangRank(job, worker, index);
  }
}

}  // namespace sweepd::srt
