#pragma once

#include "cluster/agent/worker/messages.hpp"

/// How services and the client find each other.
namespace sweepd::agent {

struct StartedProcess {
  const ProcessSpec* spec;
  std::string address;
  Ports ports;
};

/// For each service and role NAME: NAME_HOST, NAME_PORT and NAME_<named port> of its first worker,
/// and NAME_ENDPOINTS and NAME_URLS of all, space-separated. Only a worker's leader counts.
Environment endpointVariables(const std::vector<StartedProcess>& started);

/// The process that the client talks to: a recipe's entrance, else the last without a role that has
/// a `ready` path, else one that comes after the workers, else the nearest to that.
size_t frontProcess(const std::vector<ProcessSpec>& processes);

/// The longest stall and the longest limit that any of them allows.
ReadySpec commonDeadlines(const std::vector<ProcessSpec>& processes);

}  // namespace sweepd::agent
