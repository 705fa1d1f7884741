#pragma once

#include "recipes/compile/compilation.hpp"

namespace sweepd::srt {

void addWorkers(Compilation& job);

// One for each engine.
void addSglangWorker(Compilation& job, const Worker& worker);
void addVllmWorker(Compilation& job, const Worker& worker);
void addTrtllmWorker(Compilation& job, const Worker& worker);
void addAtomWorker(Compilation& job, const Worker& worker);
void addTokenSpeedWorker(Compilation& job, const Worker& worker);
void addTileRtWorker(Compilation& job, const Worker& worker);

/// One of a worker's processes.
struct Rank {
  std::string id;
  int64_t node = 0;
  std::vector<int64_t> gpus;

  /// The one on the worker's node of that index.
  static Rank onNode(const Worker& worker, int64_t index);
};

/// With all that does not depend on its engine.
Process workerProcess(Compilation& job, const Worker& worker, const Rank& rank);

/// The port for a worker's own API: the public one where there is no front end.
std::string apiPortName(const Compilation& job, const Rank& rank);

/// Has the process probed, and tells routers and the client of it. On Dynamo the front end counts
/// the workers, and their own probes only show which one it is missing.
void serveOn(Compilation& job, Process& process, Endpoint endpoint);

/// `--disaggregation-mode` and the role; nothing for an aggregated worker.
Strings modeFlags(const Worker& worker);
Strings dumpFlags(const Rank& rank);

/// `--kv-events-config`, where the role has `kv_events`.
Strings eventFlags(const Role& role, Json defaults, const std::string& port);
/// Gives a `kv-events-config` that the recipe wrote itself that port.
void moveOwnEvents(Json& args, const std::string& port);

}  // namespace sweepd::srt
