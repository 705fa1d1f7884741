#include "api/chatops/conversation/pull_reuse.hpp"
#include "api/commands/body.hpp"
#include "api/routes/route.hpp"
#include "api/views/sweeps.hpp"
#include "api/views/waiting.hpp"

namespace sweepd {
namespace {

http::Response showSweep(const Exchange& exchange) {
  return exchange.view(
      [&](Database& db) { return views::sweep(db, findOrRefuse(db, exchange.id<SweepId>())); });
}

http::Response listSweeps(const Exchange& exchange) {
  const store::SweepFilter filter{.pr = exchange.idIn<PullNumber>("pr"),
                                  .state = exchange.choice<SweepState>("state"),
                                  .anyPoint = pointTraitsIn(exchange),
                                  .page = exchange.page()};
  return exchange.view([&](Database& db) {
    return views::page(store::listSweeps(db, filter), exchange.limit(),
                       [&](const Sweep& sweep) { return views::sweep(db, sweep); });
  });
}

http::Response submitSweep(const Exchange& exchange) {
  const Submitted submitted = exchange.context.sweeps.submit(exchange.body(), exchange.caller);
  if (submitted.plannedPoints) {
    const auto& points = *submitted.plannedPoints;
    Context& context = exchange.context;
    const Estimate estimate = context.readers.read(
        [&](Database& db) { return context.fleet.estimate(db, submitted.sweep, points); });
    Json view = views::dryRun(submitted.sweep, points, estimate);
    view.emplace("warnings", submitted.warnings);
    return http::json(view);
  }
  const SweepId id = submitted.sweep.id;
  Json view =
      exchange.context.readers.read([&](Database& db) { return views::sweep(db, db.get(id)); });
  view.emplace("warnings", submitted.warnings);
  http::Response response = http::json(view, Status::Created);
  response.headers.emplace("Location", fmt::format("/v1/sweeps/{}", id));
  return response;
}

http::Response cancelSweep(const Exchange& exchange) {
  exchange.context.sweeps.cancel(exchange.id<SweepId>(), exchange.caller);
  return showSweep(exchange);
}

http::Response retrySweep(const Exchange& exchange) {
  exchange.context.sweeps.retry(exchange.id<SweepId>(), exchange.caller);
  return showSweep(exchange);
}

http::Response publishSweep(const Exchange& exchange) {
  exchange.context.sweeps.publish(exchange.id<SweepId>(), exchange.caller);
  return showSweep(exchange);
}

http::Response changePriority(const Exchange& exchange) {
  double priority = 0;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"priority"});
    priority = readPriority(fields);
  });
  const auto id = exchange.id<SweepId>();
  exchange.context.sweeps.setPriority(id, priority, exchange.caller);
  return http::json({{"sweep_id", id}, {"priority", priority}});
}

http::Response showEstimate(const Exchange& exchange) {
  Context& context = exchange.context;
  return exchange.view([&](Database& db) {
    const Sweep sweep = findOrRefuse(db, exchange.id<SweepId>());
    Json view{{"sweep_id", sweep.id}};
    view.update(views::estimate(context.fleet.estimate(db, sweep)));
    return view;
  });
}

http::Response reuseSweep(const Exchange& exchange) {
  return http::json(views::reuse(requestStandingReuse(
      exchange.context, exchange.context.sweeps.readReuse(exchange.body()), exchange.caller)));
}

http::Response listRecipes(const Exchange& exchange) {
  Json items = Json::array();
  for (const auto& recipe : exchange.context.sweeps.recipes(exchange.text("ref"))) {
    items.push_back(views::recipe(recipe));
  }
  return http::json(views::wholeList(std::move(items)));
}

}  // namespace

Routes sweepRoutes() {
  return {
      {"GET", "/v1/sweeps/{id}", Role::Viewer, showSweep},
      {"GET", "/v1/sweeps", Role::Viewer, listSweeps},
      {"POST", "/v1/sweeps", Role::Bot, submitSweep},
      {"GET", "/v1/sweeps/{id}/estimate", Role::Viewer, showEstimate, http::Workload::Slow},
      {"POST", "/v1/sweeps/{id}/cancel", Role::Bot, cancelSweep},
      {"POST", "/v1/sweeps/{id}/retry", Role::Bot, retrySweep},
      {"POST", "/v1/sweeps/{id}/publish", Role::Bot, publishSweep},
      {"POST", "/v1/admin/sweeps/{id}/priority", Role::Operator, changePriority},
      {"POST", "/v1/reuse-sweep-run", Role::Bot, reuseSweep},
      {"GET", "/v1/recipes", Role::Viewer, listRecipes, http::Workload::Slow},
  };
}

}  // namespace sweepd
