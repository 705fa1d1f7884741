#include "recipes/compile/compile.hpp"

#include "recipes/base/format.hpp"
#include "recipes/base/problems.hpp"
#include "recipes/compile/arguments.hpp"
#include "recipes/compile/client.hpp"
#include "recipes/compile/frontends.hpp"
#include "recipes/compile/own_ports.hpp"
#include "recipes/compile/services.hpp"
#include "recipes/compile/workers.hpp"

namespace sweepd::srt {
namespace {

constexpr std::string_view kHubPrefix = "hf:";

std::string modelOf(const Recipe& recipe, const Site& site) {
  // Any other path is an alias, which only a site can resolve.
  const bool isOnHub = recipe.modelPath.starts_with(kHubPrefix);
  const bool mayBeStaged = site.stagesModels && !recipe.isSchema1;
  return isOnHub && !mayBeStaged ? recipe.modelPath.substr(kHubPrefix.size())
                                 : recipe_paths::kModel;
}

std::string servedNameOf(const Recipe& recipe, const std::string& model) {
  for (const auto& role : recipe.roles) {
    const Json& stated = role.engine == Engine::Trtllm
                             ? field(role.engineOptions, "served_model_name")
                             : argument(role.args, "served-model-name");
    if (!textOf(stated).empty()) return textOf(stated);
  }
  if (recipe.roles.front().engine == Engine::Atom) return model;
  return model == recipe_paths::kModel ? placeholders::kModelName
                                       : model.substr(model.rfind('/') + 1);
}

/// Engines add a rank to many such ports, and the recipe does not say to which.
void addOwnPorts(Compilation& job) {
  int64_t span = 1;
  for (const auto& worker : job.topology.workers) span = std::max(span, worker.allGpus());
  const auto nodes = job.topology.nodesAt(Place::All);
  for (const int number : job.recipe.ownPorts) {
    const std::string name = ownPortName(number);
    const bool isGivenOut = std::ranges::count(job.compiled.ports, name, &PortBlock::name) > 0;
    if (!isGivenOut) job.port(name, nodes, span);
  }
}

void requireDistinctIds(const std::vector<Process>& processes) {
  std::set<std::string> ids;
  for (const auto& process : processes) {
    if (!isPlainName(process.id) || !ids.insert(process.id).second) {
      throw InputError("give the service `" + process.id +
                       "` a name of its own, of letters, digits, `-` and `_`");
    }
  }
}

}  // namespace

CompiledRecipe compile(const Recipe& recipe, const Row& row, const Site& site) {
  Compilation job{.recipe = recipe,
                  .row = row,
                  .topology = placeRecipe(recipe, site.gpusPerNode),
                  .model = modelOf(recipe, site)};
  job.servedName = servedNameOf(recipe, job.model);
  job.compiled = {.nodes = job.topology.nodes,
                  .gpusPerNode = job.topology.gpusPerNode,
                  .servedName = job.servedName,
                  .scriptEnv = {{"SWEEPD_SETUP_SCRIPT", recipe.setupScript},
                                {"SWEEPD_DYNAMO_SOURCE", nameOf(recipe.dynamo.source)},
                                {"SWEEPD_DYNAMO_VERSION", recipe.dynamo.version}}};
  // Schema 1 tells every worker of these two, also where they do not run.
  if (recipe.isSchema1) {
    for (const auto* name : {"etcd", "nats"}) job.port(name, {job.topology.infra});
  }

  addEarlyServices(job);
  addWorkers(job);
  addFrontends(job);
  addLateServices(job);
  job.compiled.client = clientProcess(job);
  addOwnPorts(job);
  requireDistinctIds(job.compiled.processes);
  return std::move(job.compiled);
}

}  // namespace sweepd::srt
