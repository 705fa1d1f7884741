#pragma once

#include "cluster/agent/node/sockets.hpp"
#include "cluster/protocol/spec.hpp"

/// Probes of a server on this node. They block, so the worker runs them beside its loop.
namespace sweepd::agent {

struct ReadyAnswer {
  std::optional<std::string> waitingFor;  ///< absent when the server is ready
  bool servesWrongModel = false;
  bool simulated = false;
  bool awaitsWorkers = false;  ///< it answers, and too few have joined

  static void fields(auto& self, auto&& field) {
    field("waitingFor", self.waitingFor);
    field("servesWrongModel", self.servesWrongModel);
    field("simulated", self.simulated);
    field("awaitsWorkers", self.awaitsWorkers);
  }
};

ReadyAnswer probeReady(const Endpoint& endpoint, const ReadySpec& ready);

/// On a port that a script chose itself, a healthy answer may be a side service's, so it must also
/// list models.
ReadyAnswer probeMovedServer(const Endpoint& endpoint, const ReadySpec& ready);

/// What is still missing from a Dynamo `/health` or an SGLang router's `/workers`. Nothing when all
/// have joined, or the body counts no workers.
std::optional<std::string> missingWorkers(const std::string& body,
                                          const std::map<std::string, int64_t>& expected);

struct Counters {
  bool answered = false;
  std::optional<int64_t> tokens;
  std::optional<int64_t> runningRequests;
};

Counters parseCounters(const std::string& metrics);

/// Reads /metrics, which generates nothing and so cannot disturb a measurement.
Counters probeCounters(const Endpoint& endpoint, Duration timeout);

}  // namespace sweepd::agent
