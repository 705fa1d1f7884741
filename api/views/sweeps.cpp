#include "api/views/sweeps.hpp"

#include "api/views/points.hpp"
#include "api/views/waiting.hpp"
#include "store/queries/sweeps.hpp"

namespace sweepd::views {
namespace {

Json countsByState(const PointCounts& counts) {
  Json view = Json::object();
  for (const auto& [state, name] : namesOf(PointState{})) {
    view.emplace(std::string(name), counts.of(state));
  }
  return view;
}

Json sweepWith(const Sweep& sweep, const PointCounts& counts) {
  constexpr size_t kMembers = 32;
  const SweepSpec& spec = sweep.spec;
  const SweepStatus& status = sweep.status;
  const bool leftSomeOut = spec.reuse && spec.scope == SweepScope::Partial;

  // Member by member: a braced list builds an array for each pair first, and this is the busiest
  // route.
  Json view = Json::object();
  view.get_ref<Json::object_t&>().reserve(kMembers);
  view["id"] = status.createdAt ? Json(sweep.id) : Json();
  view["state"] = status.state;
  view["reason"] = textOrNull(status.reason);
  view["pr"] = orNull(spec.pr);
  view["commit"] = orNull(spec.commit);
  view["base_commit"] = orNull(spec.baseCommit);
  view["actor"] = spec.actor;
  view["team"] = orNull(spec.team);
  view["request"] = spec.request.json();
  view["scope"] = spec.scope;
  view["experiment"] = spec.request.isExperiment();
  view["canary"] = spec.canary;
  view["priority"] = orNull(status.priority);
  view["fail_fast"] = spec.failFast;
  view["max_gpu_hours"] = spec.budget ? Json(inHours(*spec.budget)) : Json();
  view["superseded_by"] = orNull(status.supersededBy);
  view["reused_run_id"] = spec.reuse ? Json(spec.reuse->source) : Json();
  view["left_out"] = leftSomeOut ? Json(spec.reuse->gaps) : Json::array();
  view["simulated"] = status.simulated;
  view["total"] = counts.total();
  view["counts"] = countsByState(counts);
  view["gpu_seconds"] = inSeconds(status.gpuTime);
  view["gpu_seconds_wasted"] = inSeconds(status.wastedGpuTime);
  view["gpu_seconds_saved"] = inSeconds(status.savedGpuTime);
  view["created_at"] = timestamp(status.createdAt);
  view["started_at"] = timestamp(status.startedAt);
  view["ended_at"] = timestamp(status.endedAt);
  view["published_at"] = timestamp(status.publishedAt);
  return view;
}

}  // namespace

Json sweep(Database& db, const Sweep& sweep) {
  return sweepWith(sweep, store::countPoints(db, sweep.id));
}

Json dryRun(const Sweep& sweep, const std::vector<Point>& points, const Estimate& estimate) {
  PointCounts counts;
  Json planned = Json::array();
  int64_t gpus = 0;
  for (const auto& point : points) {
    const bool isReused = point.status.source.has_value();
    counts.add(isReused ? PointState::Reused : PointState::Queued, 1);
    if (isReused) continue;
    planned.push_back(plannedPoint(point));
    gpus += point.spec.gpus;
  }
  Json view = sweepWith(sweep, counts);
  view["points"] = std::move(planned);
  view["dry_run"] = true;
  view["gpus"] = gpus;
  view["estimate"] = views::estimate(estimate);
  return view;
}

Json reuse(const Sweep& sweep) {
  const GpuTime saved = sweep.status.savedGpuTime;
  Json view{{"sweep_id", sweep.id},
            {"state", sweep.status.state},
            {"commit", sweep.spec.commit.value_or("")},
            {"actor", sweep.spec.actor},
            {"partial", sweep.spec.scope == SweepScope::Partial},
            {"gpu_seconds_saved", inSeconds(saved)},
            {"gpu_hours_saved", inHours(saved)}};
  view.update(sweep.spec.reuse.value_or(
      ReuseSummary{.source = sweep.id, .pr = sweep.spec.pr.value_or(PullNumber())}));
  return view;
}

Json recipe(const RecipeSummary& recipe) {
  return {{"key", recipe.key},
          {"model", recipe.model},
          {"framework", recipe.framework},
          {"precision", recipe.precision},
          {"runner", recipe.runner},
          {"multinode", recipe.isMultinode},
          {"served", recipe.isServed}};
}

}  // namespace sweepd::views
