#pragma once

#include "cluster/agent/node/leases.hpp"
#include "cluster/protocol/survey.hpp"

/// What this process would offer a benchmark.
namespace sweepd::agent {

void addGpuFacts(const Strings& devices, PlaceFacts& facts);
/// CPUs, memory and locked memory.
void addResourceFacts(Environment env, int64_t gpus, PlaceFacts& facts);
void addPortFacts(PortRange range, PlaceFacts& facts);
PathFacts factsOfPath(const std::string& path);
/// The first line that the program prints for `--version`. Nothing when it does not run.
std::optional<std::string> versionOf(const std::string& program, const Environment& env);

}  // namespace sweepd::agent
