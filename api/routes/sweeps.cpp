// Sweeps, their points and their results.
#include "api/body.hpp"
#include "api/routes/route.hpp"
#include "api/views/records.hpp"
#include "api/views/results.hpp"
#include "api/views/waiting.hpp"
#include "recipes/results/results.hpp"

namespace sweepd {
namespace {

store::Filter filterOf(const Exchange& exchange, const Strings& states) {
  return {.pr = exchange.number("pr", 0, 1),
          .state = exchange.choice("state", states),
          .key = exchange.text("key"),
          .sku = exchange.text("sku"),
          .cause = exchange.text("cause"),
          .kind = exchange.choice("kind", {"throughput", "eval"}),
          .cursor = exchange.number("cursor", 0),
          .limit = exchange.limit() + 1};
}

http::Response showSweep(const Exchange& exchange) {
  return exchange.read(
      [&](Database& db) { return views::sweep(db, findOrRefuse<Sweep>(db, exchange.id())); });
}

http::Response showPoint(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    return views::point(db, findOrRefuse<Point>(db, exchange.id()),
                        exchange.context.commands.pools(db));
  });
}

http::Response submitSweep(const Exchange& exchange) {
  const auto submitted = exchange.context.commands.submit(exchange.body(), exchange.caller);
  const int64_t id = submitted.sweep.id;
  Json view = id == 0 ? views::dryRun(submitted) : exchange.context.readers.read([&](Database& db) {
    return views::sweep(db, db.get<Sweep>(id));
  });
  view["warnings"] = submitted.warnings;
  http::Response response = http::json(view, id == 0 ? 200 : 201);
  if (id > 0) response.headers["Location"] = "/v1/sweeps/" + std::to_string(id);
  return response;
}

http::Response listSweeps(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    return views::page(store::listSweeps(db, filterOf(exchange, state::kOfSweeps)),
                       exchange.limit(),
                       [&](const Sweep& sweep) { return views::sweep(db, sweep); });
  });
}

http::Response listPoints(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    store::Filter filter = filterOf(exchange, state::kOfPoints);
    if (!exchange.arguments.empty()) filter.sweepId = findOrRefuse<Sweep>(db, exchange.id()).id;
    const auto pools = exchange.context.commands.pools(db);
    return views::page(store::listPoints(db, filter), exchange.limit(),
                       [&](const Point& point) { return views::point(db, point, pools); });
  });
}

http::Response showResults(const Exchange& exchange) {
  const std::string kind =
      exchange.choice("kind", {"throughput", "eval"}) == "eval" ? "eval" : "throughput";
  const bool csv = exchange.choice("format", {"json", "csv"}) == "csv";
  const Json rows = exchange.context.readers.read([&](Database& db) {
    return views::results(db, findOrRefuse<Sweep>(db, exchange.id()).id, kind,
                          exchange.flag("annotate"));
  });
  if (!csv) return http::json(rows);
  return {200,
          "text/csv; charset=utf-8",
          toCsv(rows),
          {{"Content-Disposition", "attachment; filename=\"sweep-" + std::to_string(exchange.id()) +
                                       "-" + kind + ".csv\""}}};
}

http::Response compareSweeps(const Exchange& exchange) {
  const Json threshold = exchange.text("threshold").empty()
                             ? Json(views::kDefaultThreshold)
                             : Json::parse(exchange.text("threshold"), nullptr, false);
  if (!threshold.is_number() || threshold < 0 || threshold > 1) {
    throw Refusal(400, "`threshold` must be a share from 0 to 1, such as 0.05");
  }
  return exchange.read([&](Database& db) {
    return views::compare(db, findOrRefuse<Sweep>(db, exchange.id()), exchange.number("with", 0, 1),
                          threshold);
  });
}

using Action = void (Commands::*)(int64_t, int64_t, const Caller&);

auto onSweep(Action action) {
  return [action](const Exchange& exchange) {
    (exchange.context.commands.*action)(exchange.id(), 0, exchange.caller);
    return showSweep(exchange);
  };
}

auto onPoint(Action action) {
  return [action](const Exchange& exchange) {
    const auto point = exchange.context.readers.read(
        [&](Database& db) { return findOrRefuse<Point>(db, exchange.id()); });
    (exchange.context.commands.*action)(point.sweepId, point.id, exchange.caller);
    return showPoint(exchange);
  };
}

http::Response publishSweep(const Exchange& exchange) {
  exchange.context.commands.publish(exchange.id(), exchange.caller);
  return showSweep(exchange);
}

http::Response estimateFinish(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    return views::estimate(db, findOrRefuse<Sweep>(db, exchange.id()),
                           exchange.context.commands.pools(db));
  });
}

http::Response explainWait(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    return views::why(db, findOrRefuse<Point>(db, exchange.id()),
                      exchange.context.commands.pools(db));
  });
}

http::Response reuseRun(const Exchange& exchange) {
  return http::json(exchange.context.commands.reuse(exchange.body(), exchange.caller));
}
http::Response listRecipes(const Exchange& exchange) {
  return http::json(views::wholeList(exchange.context.commands.recipes(exchange.text("ref"))));
}

}  // namespace

Routes sweepRoutes() {
  return {{"GET", "/v1/sweeps/{id}", Role::Viewer, showSweep},
          {"GET", "/v1/sweeps", Role::Viewer, listSweeps},
          {"POST", "/v1/sweeps", Role::Bot, submitSweep},
          {"GET", "/v1/sweeps/{id}/points", Role::Viewer, listPoints},
          {"GET", "/v1/sweeps/{id}/results", Role::Viewer, showResults, true},
          {"GET", "/v1/sweeps/{id}/compare", Role::Viewer, compareSweeps, true},
          {"GET", "/v1/sweeps/{id}/estimate", Role::Viewer, estimateFinish},
          {"POST", "/v1/sweeps/{id}/cancel", Role::Bot, onSweep(&Commands::cancel)},
          {"POST", "/v1/sweeps/{id}/retry", Role::Bot, onSweep(&Commands::retry)},
          {"POST", "/v1/sweeps/{id}/publish", Role::Bot, publishSweep},
          {"GET", "/v1/points", Role::Viewer, listPoints},
          {"GET", "/v1/points/{id}", Role::Viewer, showPoint},
          {"GET", "/v1/points/{id}/why", Role::Viewer, explainWait},
          {"POST", "/v1/points/{id}/cancel", Role::Bot, onPoint(&Commands::cancel)},
          {"POST", "/v1/points/{id}/retry", Role::Bot, onPoint(&Commands::retry)},
          {"POST", "/v1/reuse-sweep-run", Role::Bot, reuseRun},
          {"GET", "/v1/recipes", Role::Viewer, listRecipes, true}};
}

}  // namespace sweepd
