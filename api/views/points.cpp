#include "api/views/points.hpp"

#include "api/views/attempts.hpp"
#include "api/views/runs.hpp"
#include "api/views/waiting.hpp"
#include "store/queries/attempts.hpp"
#include "store/queries/runs.hpp"

namespace sweepd::views {

Json point(Database& db, const Point& point, const WaitExplainer& explainWait, Time now) {
  const PointStatus& status = point.status;
  const auto attempts = store::attemptsOf(db, point.id);
  Json attemptViews = Json::array();
  for (const auto& each : attempts) attemptViews.push_back(attempt(each, now));

  Json view{{"id", point.id},
            {"sweep_id", point.sweep},
            {"state", status.state},
            {"reason", textOrNull(explainPoint(point, attempts, explainWait).text)},
            {"cause", orNull(status.cause)},
            {"blame", orNull(status.blame)},
            {"advice", status.cause ? Json(traitsOf(*status.cause).advice) : Json()}};
  view.update(plannedPoint(point));
  view.update({{"runs", store::runsOf(db, point.measuredBy()).size()},
               {"confirms", orNull(point.spec.confirms)},
               {"source", resultSource(status.source)},
               {"queued_at", timestamp(status.queuedAt)},
               {"ended_at", timestamp(status.endedAt)},
               {"attempts", std::move(attemptViews)}});
  return view;
}

Json plannedPoint(const Point& point) {
  const PointSpec& spec = point.spec;
  return {{"key", spec.key},
          {"kind", spec.kind},
          {"arm", spec.arm.digest()},
          {"topology", spec.row.describeTopology()},
          {"conc", spec.conc},
          {"sku", point.routing.sku},
          {"pools", point.routing.pools.names()},
          {"gpus", spec.gpus},
          {"nodes", point.routing.nodes},
          {"priority", point.status.priority},
          {"repeats", spec.plan.repeats},
          {"settings", settingsOf(point).json()},
          {"variant", settingsOf(point).describe()},
          {"row", spec.row.json()}};
}

Json resultSource(const std::optional<ResultSource>& source) {
  if (!source) return nullptr;
  return {{"sweep_id", source->sweep},
          {"point_id", source->point},
          {"attempt_id", source->attempt},
          {"commit", source->commit.value_or("")},
          {"actor", source->actor},
          {"match", source->match},
          {"changed_inputs", source->changedInputs},
          {"from_base", source->fromBase}};
}

}  // namespace sweepd::views
