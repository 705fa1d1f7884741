#include "cluster/jobs/backend.hpp"

#include "cluster/process/environment.hpp"

namespace sweepd {
namespace {

std::vector<const Backend*> allBackends() { return {&slurmBackend(), &localBackend()}; }

bool changesSlurmCommands(const std::string& variable) {
  constexpr std::array kPrefixes{"SBATCH_", "SQUEUE_", "SCANCEL_", "SINFO_",
                                 "SALLOC_", "SRUN_",   "SLURM_",   "SLURMD_"};
  return std::ranges::any_of(kPrefixes,
                             [&](const char* prefix) { return variable.starts_with(prefix); });
}

}  // namespace

Strings backendNames() {
  Strings names;
  for (const Backend* backend : allBackends()) names.push_back(backend->name());
  return names;
}

const Backend& backendNamed(const std::string& name) {
  for (const Backend* backend : allBackends()) {
    if (backend->name() == name) return *backend;
  }
  throw std::invalid_argument("there is no back end `" + name + "`");
}

Environment cleanEnvironment() {
  const Environment own = currentEnvironment();
  Environment clean = withoutCredentials(own);
  std::erase_if(clean, [](const auto& variable) { return changesSlurmCommands(variable.first); });
  for (const auto* neededToConnect : {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT"}) {
    if (own.contains(neededToConnect)) clean[neededToConnect] = own.at(neededToConnect);
  }
  return clean;
}

}  // namespace sweepd
