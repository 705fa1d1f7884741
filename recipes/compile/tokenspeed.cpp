#include "recipes/base/format.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/workers.hpp"

namespace sweepd::srt {
namespace {

constexpr int64_t kFixedTokenSpeedPorts = 6;

/// Behind SMG the engine has no API. It dials a port that SMG binds for it.
void attachToSmg(Compilation& job, const Worker& worker, const Rank& rank, Json& args,
                 Strings& argv) {
  const int64_t router = job.topology.frontends.front();
  Endpoint endpoint{
      .worker = &worker, .node = rank.node, .sidePort = job.port("zmq:" + worker.id(), {router})};
  append(argv, {"--data-parallel-address", placeholders::ip(router), "--data-parallel-rpc-port",
                endpoint.sidePort, "--zmq-engine-index", "0"});
  if (argument(args, "enable-metrics") == true) {
    endpoint.metricsPort = job.port("metrics:" + rank.id, {rank.node});
    endpoint.port = endpoint.metricsPort;
    append(argv, {"--metrics-port", endpoint.metricsPort});
    args.emplace("metrics-host", "0.0.0.0");
  }
  if (rank.node == worker.leader()) job.endpoints.push_back(std::move(endpoint));
}

void addRank(Compilation& job, const Worker& worker, int64_t index) {
  const bool usesDynamo = job.recipe.usesDynamo();
  const Rank rank = Rank::onNode(worker, index);
  const std::string distInit =
      job.port("dist-init:" + worker.id(), worker.nodes, kFixedTokenSpeedPorts + worker.allGpus());
  Json args = worker.role->args;
  dropArguments(args, {"model", "model-path", "served-model-name", "port", "metrics-port",
                       "disaggregation-bootstrap-port"});

  Process process = workerProcess(job, worker, rank);
  Strings& argv = process.program.argv;
  argv = usesDynamo ? Strings{"python3", "-m", "dynamo.tokenspeed"}
                    : Strings{"python3", "-m", "tokenspeed.cli", "serve", "--headless"};
  // The one port that it takes above --port it finds by looking for a free one.
  append(argv, {"--model", job.model, "--served-model-name", job.servedName, "--host",
                placeholders::ip(rank.node), "--port", job.port("http:" + rank.id, {rank.node}),
                "--dist-init-addr", placeholders::ip(worker.leader()) + ":" + distInit, "--nnodes",
                std::to_string(worker.nodes.size()), "--node-rank", std::to_string(index)});
  append(argv, modeFlags(worker));
  if (worker.is(WorkerRole::Prefill)) {
    append(argv, {"--disaggregation-bootstrap-port",
                  job.port("bootstrap:" + worker.id(), {worker.leader()})});
  }
  if (!usesDynamo) attachToSmg(job, worker, rank, args, argv);
  append(argv, flagsOf(args));
  append(argv, worker.role->extraArgs);
  if (usesDynamo && index == 0) serveOn(job, process, {.worker = &worker, .node = rank.node});
  job.compiled.processes.push_back(std::move(process));
}

}  // namespace

void addTokenSpeedWorker(Compilation& job, const Worker& worker) {
  for (int64_t index = 0; index < std::ssize(worker.nodes); ++index) addRank(job, worker, index);
}

}  // namespace sweepd::srt
