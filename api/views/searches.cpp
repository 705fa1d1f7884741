#include "api/views/searches.hpp"

#include "api/views/common.hpp"
#include "api/views/results.hpp"
#include "store/queries/probes.hpp"

namespace sweepd::views {
namespace {

Json probeView(Database& db, const Point& point, tuning::ProbeOutcome outcome,
               const std::vector<tuning::Target>& targets) {
  Json view{{"point_id", point.id},
            {"conc", point.spec.conc},
            {"outcome", outcome},
            {"values", Json::object()},
            {"throughput_per_gpu", nullptr},
            {"reason", textOrNull(point.status.reason)}};
  if (!point.hasResult()) return view;
  const Measurement measurement = readResults(db, std::array{point.id}).at(0).measurement();
  view["throughput_per_gpu"] = orNull(measurement.throughputPerGpu());
  for (const auto& target : targets) {
    const auto value = measurement.latency(target.metric);
    view["values"][target.metric] = orNull(value);
    if (!value) view["reason"] = "its result has no `" + target.metric + "`";
  }
  return view;
}

Json searchView(Database& db, const store::ArmSearch& search) {
  Json targets = Json::object();
  for (const auto& target : search.plan.targets)
    targets[target.metric][nameOf(target.bound)] = target.limit;
  Json probes = Json::array();
  for (size_t i = 0; i < search.points.size(); ++i)
    probes.push_back(
        probeView(db, search.points[i], search.probes[i].outcome, search.plan.targets));

  const tuning::Bracket& bracket = search.state.bracket;
  Json view = curveOf(search.points.back());
  view.update({{"settings", settingsOf(search.points.back()).json()},
               {"targets", std::move(targets)},
               {"range", Json::array({search.plan.lowest, search.plan.highest})},
               {"best_conc", orNull(bracket.met)},
               {"bracket", Json::array({orNull(bracket.met), orNull(bracket.missed)})},
               {"stopped", orNull(search.state.stop)},
               {"probes", std::move(probes)}});
  return view;
}

}  // namespace

Json searches(Database& db, const Sweep& sweep) {
  Json items = Json::array();
  if (sweep.spec.request.isSearch()) {
    for (const auto& search : store::searchesOf(db, sweep.id))
      items.push_back(searchView(db, search));
  }
  return wholeList(std::move(items));
}

}  // namespace sweepd::views
