#include "daemon/policy/recipe_on_pool.hpp"

#include "cluster/agent/decide/port_plan.hpp"
#include "recipes/base/format.hpp"
#include "recipes/compile/binding.hpp"
#include "recipes/compile/reading.hpp"
#include "recipes/compile/topology.hpp"

namespace sweepd {

RecipeOnPool compileOn(const Pool& pool, const BoundRecipe& bound, const Row& row) {
  RecipeOnPool result{.recipe = srt::readRecipe(srt::withFabric(bound, pool.fabric))};
  result.compiled = srt::compile(
      result.recipe, row,
      {.gpusPerNode = pool.gpusPerNode, .stagesModels = !modelCopiesOn(pool, row).empty()});

  const auto isMpiStep = [](const srt::Process& process) { return process.program.mpiTasks > 0; };
  if (!pool.isScheduled() && std::ranges::any_of(result.compiled.processes, isMpiStep)) {
    throw InputError("TRT-LLM's workers are MPI steps, which need `backend: slurm`");
  }
  if (!agent::planPorts(result.compiled.ports, {pool.firstPort, pool.lastPort}, {}, 0)) {
    throw InputError(fmt::format(
        "its recipe needs more ports on a node than {}-{} holds; widen the pool's `ports`",
        pool.firstPort, pool.lastPort));
  }
  return result;
}

Layout recipeLayoutOn(const Pool& pool, const BoundRecipe& bound) {
  const srt::Recipe recipe = srt::readRecipe(srt::withFabric(bound, pool.fabric));
  const srt::Topology topology = srt::placeRecipe(recipe, pool.gpusPerNode);
  return {.nodes = topology.nodes, .gpusPerNode = topology.gpusPerNode};
}

Strings doubtsOn(const Pool& pool, const BoundRecipe& bound, const Row& row) {
  Strings doubts;
  for (const auto& [name, value] : bound.fabric) {
    const auto own = pool.fabric.find(name);
    if (own == pool.fabric.end() || own->second == value) continue;
    doubts.push_back(
        fmt::format("runners.yaml gives `@fabric.{}` as `{}`, but the pool `{}` runs it with `{}`; "
                    "correct the pool's `fabric`, or remove it to follow the revision",
                    name, value, pool.name, own->second));
  }
  if (modelCopiesOn(pool, row).empty() && srt::readRecipe(bound.content).namesModelFolder) {
    doubts.push_back(
        fmt::format("its recipe reads /model, so it will fail on the pool `{}`; add `{}` to that "
                    "pool's `model-paths`",
                    pool.name, row.model()));
  }
  return doubts;
}

Strings modelCopiesOn(const Pool& pool, const Row& row) {
  const std::string model = row.model();
  const std::string lastPart = model.substr(model.rfind('/') + 1);
  Strings copies;
  for (const auto& name : {model, lastPart}) {
    if (pool.modelPaths.contains(name)) copies.push_back(pool.modelPaths.at(name));
  }
  for (const auto& folder : pool.models) {
    for (const auto& name : std::set{model, lastPart}) {
      copies.push_back(fmt::format("{}/{}", folder, name));
    }
  }
  return copies;
}

}  // namespace sweepd
