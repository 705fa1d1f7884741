#include "daemon/policy/routing.hpp"

#include "daemon/policy/recipe_on_pool.hpp"
#include "recipes/base/format.hpp"
#include "recipes/compile/binding.hpp"

namespace sweepd {
namespace {

/// Throws InputError when the pool cannot run the point even with all its nodes free.
int64_t nodesNeededOn(const Pool& pool, const Launch& launch, const PointSpec& point) {
  const Layout layout = layoutOn(pool, launch, point);
  const int64_t nodes = layout.nodes;
  if (nodes > pool.nodes) {
    throw InputError(fmt::format("it needs {} nodes, and the pool has {}", nodes, pool.nodes));
  }
  if (pool.maxGpus && gpusHeld(pool, layout) > *pool.maxGpus) {
    throw InputError(fmt::format("it holds {} GPUs, and the pool's `max-gpus` is {}",
                                 gpusHeld(pool, layout), *pool.maxGpus));
  }
  if (launch.submitsJobs && pool.runnerNames.empty()) {
    throw InputError("the launch `" + launch.name +
                     "` submits its own jobs, which needs `runner-names` on the pool");
  }
  if (const BoundRecipe* recipe = launch.recipeToCompile()) compileOn(pool, *recipe, point.row);
  if (launch.submitsJobs && launch.recipe) srt::withFabric(*launch.recipe, pool.fabric);
  return nodes;
}

InputError unservedRunner(const Config& config, const std::string& runner) {
  Strings served;
  for (const auto& pool : config.pools) append(served, pool.runners);
  return InputError("no pool serves the runner `" + runner + "`; add it to a pool's `runners`" +
                    suggestion(runner, served));
}

}  // namespace

Layout layoutOn(const Pool& pool, const Launch& launch, const PointSpec& point) {
  if (const BoundRecipe* recipe = launch.recipeToCompile()) return recipeLayoutOn(pool, *recipe);
  return layOut(point.row, launch, pool.gpusPerNode, point.plan.statedNodes);
}

int64_t gpusHeld(const Pool& pool, const Layout& layout) {
  return pool.gpusHeld(layout.nodes, layout.nodes * layout.gpusPerNode);
}

Routing routePoint(const Config& config, const Launch& launch, const PointSpec& point) {
  const std::string runner = point.row.runner();
  Routing routing;
  Strings fitting;
  Strings misfits;
  for (const auto& pool : config.pools) {
    if (!pool.serves(runner)) continue;
    try {
      const int64_t nodes = nodesNeededOn(pool, launch, point);
      if (fitting.empty()) routing = {.sku = pool.sku, .nodes = nodes};
      fitting.push_back(pool.name);
    } catch (const InputError& error) {
      misfits.push_back("does not fit the pool `" + pool.name +
                        "`: " + error.problems().at(0).message);
    }
  }
  if (fitting.empty() && misfits.empty()) throw unservedRunner(config, runner);
  if (fitting.empty()) throw InputError(join(misfits, "; "));
  routing.pools = EligiblePools(std::move(fitting));
  return routing;
}

Misfit Misfit::on(const Pool& pool, const InputError& error) {
  return {"it no longer fits the pool " + pool.name + ": " + error.problems().at(0).message};
}

std::variant<Routing, Misfit> reroutePoint(const Config& config, const Launch& launch,
                                           const Point& point) {
  std::optional<Routing> kept;
  std::optional<Misfit> misfit;
  Strings names = point.routing.pools.names();
  for (const auto& name : point.routing.pools.names()) {
    const Pool* pool = config.pool(name);
    if (pool == nullptr) continue;
    try {
      const int64_t nodes = nodesNeededOn(*pool, launch, point.spec);
      if (!kept) kept = Routing{.sku = pool->sku, .nodes = nodes};
    } catch (const InputError& error) {
      std::erase(names, name);
      misfit = Misfit::on(*pool, error);
    }
  }
  if (kept) {
    kept->pools = EligiblePools(std::move(names));
    return *kept;
  }

  try {
    return routePoint(config, launch, point.spec);
  } catch (const InputError&) {
    if (misfit) return *misfit;
    return point.routing;
  }
}

}  // namespace sweepd
