#pragma once

#include "cluster/protocol/spec.hpp"

/// HTTP probes of a server on this node. They block, so the worker runs them beside its loop.
namespace sweepd {

struct Endpoint {
  std::string address;  ///< numeric: a static program cannot look names up
  int port = 0;
};

struct ReadyAnswer {
  std::string waitingFor;  ///< empty when ready
  bool wrongModel = false;
  bool simulated = false;
  bool awaitsWorkers = false;  ///< it answers, and too few have joined
};
ReadyAnswer probeReady(const Endpoint& endpoint, const ReadySpec& ready);
/// On a port that a script chose itself, a healthy answer may be a side service's, so it must also
/// list models.
ReadyAnswer probeMovedServer(const Endpoint& endpoint, const ReadySpec& ready);

/// What is still missing from a Dynamo `/health` or an SGLang router's `/workers`; empty when all
/// have joined or the body counts no workers.
std::string missingWorkers(const std::string& body, const std::map<std::string, int64_t>& expected);

struct Counters {
  bool answered = false;
  bool present = false;
  int64_t tokens = 0;
  std::optional<int64_t> running;
};
Counters parseCounters(const std::string& metrics);
/// Reads /metrics, which generates nothing and so cannot disturb a measurement.
Counters probeCounters(const Endpoint& endpoint, int64_t timeoutMs);

}  // namespace sweepd
