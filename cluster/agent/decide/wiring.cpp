#include "cluster/agent/decide/wiring.hpp"

#include <fmt/format.h>

namespace sweepd::agent {
namespace {

void addWord(std::string& list, const std::string& word) {
  list += list.empty() ? word : " " + word;
}

void addEndpoint(const std::string& name, const StartedProcess& process, Environment& variables) {
  const std::string prefix = variableName(name) + "_";
  variables.emplace(prefix + "HOST", process.address);
  for (const auto& [portName, port] : process.ports) {
    variables.emplace(prefix + portName, std::to_string(port));
  }
  const std::string endpoint = fmt::format("{}:{}", process.address, process.ports.at(kMainPort));
  addWord(variables[prefix + "ENDPOINTS"], endpoint);
  addWord(variables[prefix + "URLS"], "http://" + endpoint);
}

/// Compared member by member.
struct FrontFitness {
  bool isEntrance;
  bool isFirstLeader;
  bool isProbedFrontend;
  bool comesAfterWorkers;
  bool isProbed;
  bool hasNoRole;

  // NOLINTNEXTLINE(readability-implicit-bool-conversion): the compiler writes this comparison.
  auto operator<=>(const FrontFitness&) const = default;
};

FrontFitness fitnessOf(const ProcessSpec& process, const std::vector<ProcessSpec>& all) {
  const bool hasNoRole = process.role.empty();
  const bool isProbed = process.ready.wanted && !process.ready.path.empty();
  const bool followsWorker = std::ranges::any_of(all, [&](const ProcessSpec& other) {
    return !other.role.empty() && contains(process.after, other.service);
  });
  return {.isEntrance = process.program && process.program->isEntrance,
          .isFirstLeader = process.rank == 0 && process.worker == 0,
          .isProbedFrontend = isProbed && hasNoRole,
          .comesAfterWorkers = hasNoRole && followsWorker,
          .isProbed = isProbed,
          .hasNoRole = hasNoRole};
}

}  // namespace

Environment endpointVariables(const std::vector<StartedProcess>& started) {
  Environment variables;
  for (const auto& process : started) {
    if (process.spec->rank != 0 || !process.ports.contains(kMainPort)) continue;
    for (const auto& name : std::set{process.spec->service, process.spec->role}) {
      if (!name.empty()) addEndpoint(name, process, variables);
    }
  }
  return variables;
}

size_t frontProcess(const std::vector<ProcessSpec>& processes) {
  size_t front = 0;
  for (size_t i = 0; i < processes.size(); ++i) {
    if (fitnessOf(processes[i], processes) >= fitnessOf(processes[front], processes)) front = i;
  }
  return front;
}

ReadySpec commonDeadlines(const std::vector<ProcessSpec>& processes) {
  ReadySpec deadlines;
  for (const auto& process : processes) {
    deadlines.stall = std::max(deadlines.stall, process.ready.stall);
    deadlines.limit = std::max(deadlines.limit, process.ready.limit);
  }
  return deadlines;
}

}  // namespace sweepd::agent
