#include "cluster/agent/wiring.hpp"

#include <set>

namespace sweepd {

Environment endpointVariables(const std::vector<StartedProcess>& started) {
  Environment variables;
  for (const auto& process : started) {
    if (process.spec->rank != 0 || !process.ports.contains("PORT")) continue;
    for (std::string prefix : std::set{process.spec->service, process.spec->role}) {
      if (prefix.empty()) continue;
      for (char& c : prefix) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
      const std::string endpoint = process.address + ":" + std::to_string(process.ports.at("PORT"));
      const std::string separator =
          variables.emplace(prefix + "_HOST", process.address).second ? "" : " ";
      for (const auto& [name, port] : process.ports) {
        variables.emplace(prefix + "_" + name, std::to_string(port));
      }
      variables[prefix + "_ENDPOINTS"] += separator + endpoint;
      variables[prefix + "_URLS"] += separator + "http://" + endpoint;
    }
  }
  return variables;
}

size_t frontProcess(const std::vector<ProcessSpec>& processes) {
  const auto fitness = [&](const ProcessSpec& process) {
    const bool probed = process.ready.wanted && !process.ready.path.empty();
    const bool routes =
        process.role.empty() && std::ranges::any_of(processes, [&](const ProcessSpec& worker) {
          return !worker.role.empty() && std::ranges::count(process.after, worker.service) > 0;
        });
    return std::tuple(process.rank == 0 && process.worker == 0, probed && process.role.empty(),
                      routes, probed, process.role.empty());
  };
  size_t front = 0;
  for (size_t i = 0; i < processes.size(); ++i) {
    if (fitness(processes[i]) >= fitness(processes[front])) front = i;
  }
  return front;
}

}  // namespace sweepd
