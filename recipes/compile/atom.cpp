#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/workers.hpp"

namespace sweepd::srt {

void addAtomWorker(Compilation& job, const Worker& worker) {
  if (worker.spansNodes()) throw InputError("an ATOM worker must fit one node");
  const Role& role = *worker.role;
  const Rank rank = Rank::onNode(worker, 0);
  const std::string address = placeholders::ip(rank.node);
  const std::string port = job.port(apiPortName(job, rank), {rank.node});
  const int64_t otherParallelism = sizeArgument(role.args, "pipeline-parallel-size") *
                                   sizeArgument(role.args, "prefill-context-parallel-size") *
                                   sizeArgument(role.args, "data-parallel-size");
  if (worker.allGpus() % otherParallelism != 0) {
    throw InputError(fmt::format("the parallel sizes of `{}` do not divide its {} GPUs",
                                 role.name(), worker.allGpus()));
  }

  Process process = workerProcess(job, worker, rank);
  Strings& argv = process.program.argv;
  argv = {"env",
          "ATOM_HOST_IP=" + address,
          "python3",
          "-m",
          "atom.entrypoints.openai_server",
          "--model",
          job.model,
          "--host",
          "0.0.0.0",
          "--server-port",
          port,
          "-tp",
          std::to_string(worker.allGpus() / otherParallelism)};
  if (!worker.is(WorkerRole::Aggregated)) {
    append(
        argv,
        {"--kv-transfer-config",
         fmt::format(
             R"({{"kv_role":"{}","kv_connector":"mooncake","proxy_ip":"{}","handshake_port":{}}})",
             worker.is(WorkerRole::Prefill) ? "kv_producer" : "kv_consumer", address,
             job.port("handshake:" + worker.id(), {rank.node}, worker.allGpus()))});
  }
  append(argv, flagsOf(role.args, {.sortsKeys = true, .keepsUnderscores = true}));
  append(argv, role.extraArgs);
  serveOn(job, process, {.worker = &worker, .node = rank.node, .port = port, .metricsPort = port});
  job.compiled.processes.push_back(std::move(process));
}

}  // namespace sweepd::srt
