#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/workers.hpp"

namespace sweepd::srt {

void addTileRtWorker(Compilation& job, const Worker& worker) {
  if (worker.spansNodes() || !worker.is(WorkerRole::Decode)) {
    throw InputError("a TileRT worker must decode, on one node");
  }
  const Rank rank = Rank::onNode(worker, 0);
  const std::string port = job.port(apiPortName(job, rank), {rank.node});
  const std::string control = job.port("control:" + worker.id(), {rank.node});

  Process process = workerProcess(job, worker, rank);
  Strings& argv = process.program.argv;
  argv = {"python",   "-m",          "tilert.pd_vllm.decode_server",
          "--engine", "tilert",      "--http-port",
          port,       "--ctrl-port", control};
  append(argv, flagsOf(worker.role->args, {.repeatsFlagOfList = true}));
  append(argv, worker.role->extraArgs);
  serveOn(job, process, {.worker = &worker, .node = rank.node, .port = port, .sidePort = control});
  job.compiled.processes.push_back(std::move(process));
}

}  // namespace sweepd::srt
