#include "api/views/records.hpp"

#include "api/clock.hpp"
#include "api/views/waiting.hpp"
#include "recipes/row/row.hpp"
#include "store/fleet.hpp"
#include "store/sweeps.hpp"

namespace sweepd::views {
namespace {

Json sweepWith(const Sweep& sweep, std::map<std::string, int64_t> counts) {
  Json byState = Json::object();
  int64_t total = 0;
  for (const auto& name : state::kOfPoints) {
    byState[name] = counts[name];
    total += counts[name];
  }
  // Member by member: a braced list builds an array for each pair first, and this is the busiest
  // route.
  Json view = Json::object();
  view.get_ref<Json::object_t&>().reserve(32);
  view["id"] = orNull(sweep.id);
  view["state"] = sweep.state;
  view["reason"] = orNull(sweep.reason);
  view["pr"] = orNull(sweep.pr);
  view["commit"] = orNull(sweep.commit);
  view["base_commit"] = orNull(sweep.baseCommit);
  view["actor"] = sweep.actor;
  view["request"] = sweep.request;
  view["scope"] = sweep.scope;
  view["canary"] = sweep.canary;
  view["fail_fast"] = sweep.failFast;
  view["superseded_by"] = orNull(sweep.supersededBy);
  view["reused_run_id"] = field(sweep.reuse, "run_id");
  view["left_out"] = sweep.scope == "partial" ? field(sweep.reuse, "gaps") : Json::array();
  view["simulated"] = sweep.simulated;
  view["total"] = total;
  view["counts"] = std::move(byState);
  view["gpu_seconds"] = seconds(sweep.gpuMs);
  view["gpu_seconds_wasted"] = seconds(sweep.wastedGpuMs);
  view["gpu_seconds_saved"] = seconds(sweep.savedGpuMs);
  view["created_at"] = timestamp(sweep.createdAt);
  view["started_at"] = timestamp(sweep.startedAt);
  view["ended_at"] = timestamp(sweep.endedAt);
  view["published_at"] = timestamp(sweep.publishedAt);
  return view;
}

Json plannedPoint(const Point& point) {
  return {{"key", point.key},
          {"kind", point.kind},
          {"arm", point.arm},
          {"topology", describeTopology(point.row)},
          {"conc", point.conc},
          {"sku", point.sku},
          {"pools", split(point.lane, ',')},
          {"gpus", point.gpus},
          {"nodes", point.nodes},
          {"priority", point.priority},
          {"row", point.row}};
}

Json phasesOf(const Attempt& attempt) {
  Json phases = Json::array();
  for (size_t i = 0; i < attempt.phases.size(); ++i) {
    const int64_t start = attempt.phases[i]["at"];
    const int64_t last = attempt.concluded() ? attempt.endedAt : currentTime();
    const int64_t end =
        i + 1 < attempt.phases.size() ? attempt.phases[i + 1]["at"].get<int64_t>() : last;
    phases.push_back({{"name", attempt.phases[i]["name"]},
                      {"started_at", timestamp(start)},
                      {"seconds", seconds(std::max<int64_t>(0, end - start))}});
  }
  return phases;
}

}  // namespace

Json sweep(Database& db, const Sweep& sweep) {
  return sweepWith(sweep, store::countPoints(db, sweep.id));
}

Json dryRun(const Commands::Submitted& planned) {
  Json view = sweepWith(planned.sweep, {{state::kQueued, std::ssize(planned.points)}});
  int64_t gpus = 0;
  for (const auto& point : planned.points) {
    view["points"].push_back(plannedPoint(point));
    gpus += point.gpus;
  }
  view.update({{"dry_run", true}, {"gpus", gpus}});
  return view;
}

Json source(const Point& point) {
  Json shown = point.source;
  if (shown.is_null()) return shown;
  shown.erase("identity");
  shown.erase("digest");
  return shown;
}

Json point(Database& db, const Point& point, const std::vector<PoolStatus>& pools) {
  const auto attempts = store::attemptsOf(db, point.id);
  Json view{{"id", point.id},
            {"sweep_id", point.sweepId},
            {"state", point.state},
            {"reason", orNull(reasonOf(point, attempts, pools).text)},
            {"cause", orNull(point.cause)},
            {"blame", orNull(point.blame)}};
  view.update(plannedPoint(point));
  view.update({{"source", source(point)},
               {"queued_at", timestamp(point.queuedAt)},
               {"ended_at", timestamp(point.endedAt)},
               {"attempts", Json::array()}});
  for (const auto& one : attempts) view["attempts"].push_back(attempt(one));
  return view;
}

Json attempt(const Attempt& attempt) {
  const auto failure = [&](const char* key) { return orNull(textOf(attempt.failure, key)); };
  Json launched = Json::array();
  for (const auto& [id, startedAt] : attempt.launched.items()) {
    launched.push_back(parseInteger(id).value_or(0));
  }
  Json job = attempt.detached ? Json() : orNull(parseInteger(attempt.job).value_or(0));
  if (!launched.empty()) job = launched.back();
  Json phase = attempt.phases.empty() ? Json("queue") : attempt.phases.back()["name"];
  if (attempt.state == state::kSucceeded) phase = "done";
  if (!failure("phase").is_null()) phase = failure("phase");
  return {{"id", attempt.id},
          {"sweep_id", attempt.sweepId},
          {"purpose",
           attempt.chore.empty() ? "measure" : attempt.chore.substr(0, attempt.chore.find(' '))},
          {"state", attempt.state},
          {"cluster", attempt.cluster},
          {"pool", attempt.pool},
          {"sku", attempt.sku},
          {"job_name", attempt.token},
          {"slurm_job_id", job},
          {"launched_jobs", launched},
          {"runner_name", orNull(attempt.runnerName)},
          {"waiting", orNull(attempt.waiting)},
          {"nodes", attempt.nodes},
          {"port", orNull(attempt.port)},
          {"phase", phase},
          {"phases", phasesOf(attempt)},
          {"cause", failure("cause")},
          {"blame", failure("blame")},
          {"message", failure("message")},
          {"node", failure("node")},
          {"line", failure("line")},
          {"lines", attempt.failure.is_null() ? Json::array() : attempt.failure["lines"]},
          {"gpus", attempt.gpus},
          {"gpu_seconds", seconds(attempt.gpuMs)},
          {"created_at", timestamp(attempt.createdAt)},
          {"started_at", timestamp(attempt.startedAt)},
          {"ended_at", timestamp(attempt.endedAt)}};
}

Json command(const Json& submission) {
  const Json& spec = submission["spec"];
  const Json& container = spec["container"];
  Json view{{"sbatch", submission["sbatchArguments"]},
            {"container", nullptr},
            {"env", spec["env"]},
            {"services", Json::array()},
            {"steps", Json::array()}};
  if (!textOf(container, "kind").empty()) view["container"] = container;
  for (const auto& process : spec["processes"]) {
    Json& service = view["services"].emplace_back(Json::object());
    for (const auto* key : {"name", "command", "env", "ports", "after", "node", "gpus"}) {
      service[key] = process[key];
    }
    const Json& ready = process["ready"];
    if (isTrue(ready, "wanted")) {
      service["ready"] = {{"path", ready["path"]},
                          {"completion", !textOf(ready, "completionModel").empty()},
                          {"workers", ready["workers"]},
                          {"stall", describeDuration(ready["stallMs"])},
                          {"limit", describeDuration(ready["limitMs"])}};
    }
  }
  for (const auto& step : spec["steps"]) {
    view["steps"].push_back({{"command", step["command"]},
                             {"process", orNull(textOf(step, "process"))},
                             {"env", step["env"]}});
  }
  return view;
}

Json quarantine(const Quarantine& quarantine) {
  return {{"pool", quarantine.pool},
          {"node", quarantine.node},
          {"reason", quarantine.reason},
          {"until", timestamp(quarantine.until)},
          {"probation", quarantine.until > 0 && quarantine.until <= currentTime()}};
}

Json pool(Database& db, const PoolStatus& pool) {
  Json quarantined = Json::array();
  for (const auto& node : pool.quarantined) quarantined.push_back(quarantine(node));
  Json gpuSeconds{{"useful", 0.0}, {"wasted", 0.0}, {"saved", 0.0}};
  for (const auto& total : store::totals(db)) {
    if (total.name == "gpu_seconds" && total.pool == pool.name) {
      gpuSeconds[total.outcome] = total.value;
    }
  }
  return {{"name", pool.name},
          {"cluster", pool.cluster},
          {"sku", pool.sku},
          {"backend", pool.backend},
          {"runners", pool.runners},
          {"state", pool.state},
          {"paused", pool.state != "active"},
          {"reason", orNull(pool.reason)},
          {"nodes", pool.nodes},
          {"gpus", pool.gpus},
          {"gpus_used", pool.gpusUsed},
          {"gpus_pending", pool.gpusPending},
          {"queued", pool.queued},
          {"oldest_queued_at", timestamp(pool.oldestQueuedAt)},
          {"quarantined", quarantined},
          {"cluster_error", orNull(pool.clusterError)},
          {"last_good_poll_at", timestamp(pool.lastGoodPollAt)},
          {"gpu_seconds", gpuSeconds}};
}

}  // namespace sweepd::views
