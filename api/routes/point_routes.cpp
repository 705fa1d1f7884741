#include "api/routes/route.hpp"
#include "api/views/points.hpp"
#include "api/views/waiting.hpp"

namespace sweepd {
namespace {

http::Response showPoint(const Exchange& exchange) {
  Context& context = exchange.context;
  return exchange.view([&](Database& db) {
    return views::point(db, findOrRefuse(db, exchange.id<PointId>()),
                        context.fleet.explainWaits(db), context.now());
  });
}

/// Of the sweep that the path names, or else of all.
http::Response listPoints(const Exchange& exchange) {
  Context& context = exchange.context;
  store::PointFilter filter{.pr = exchange.idIn<PullNumber>("pr"),
                            .state = exchange.choice<PointState>("state"),
                            .traits = pointTraitsIn(exchange),
                            .page = exchange.page()};
  return exchange.view([&](Database& db) {
    if (!exchange.arguments.empty()) filter.sweep = findOrRefuse(db, exchange.id<SweepId>()).id;
    const WaitExplainer explainWait = context.fleet.explainWaits(db);
    const Time now = context.now();
    return views::page(store::listPoints(db, filter), exchange.limit(), [&](const Point& point) {
      return views::point(db, point, explainWait, now);
    });
  });
}

http::Response showWhy(const Exchange& exchange) {
  return exchange.view([&](Database& db) {
    return views::why(db, findOrRefuse(db, exchange.id<PointId>()), exchange.context.fleet);
  });
}

http::Response cancelPoint(const Exchange& exchange) {
  exchange.context.sweeps.cancel(exchange.id<PointId>(), exchange.caller);
  return showPoint(exchange);
}

http::Response retryPoint(const Exchange& exchange) {
  exchange.context.sweeps.retry(exchange.id<PointId>(), exchange.caller);
  return showPoint(exchange);
}

http::Response showHold(const Exchange& exchange) {
  const HeldAllocation held =
      exchange.context.sweeps.heldAllocationOf(exchange.id<PointId>(), exchange.caller);
  return http::json({{"attempt_id", held.attempt},
                     {"held_until", views::timestamp(held.heldUntil)},
                     {"ssh", orNull(held.ssh)},
                     {"ssh_options", held.sshOptions},
                     {"script", held.script}});
}

http::Response endHold(const Exchange& exchange) {
  exchange.context.sweeps.endHold(exchange.id<PointId>(), exchange.caller);
  return showPoint(exchange);
}

}  // namespace

store::PointTraits pointTraitsIn(const Exchange& exchange) {
  return {.keyGlob = exchange.text("key"),
          .sku = exchange.text("sku"),
          .causeName = exchange.text("cause"),
          .kind = exchange.choice<PointKind>("kind")};
}

Routes pointRoutes() {
  return {
      {"GET", "/v1/sweeps/{id}/points", Role::Viewer, listPoints},
      {"GET", "/v1/points", Role::Viewer, listPoints},
      {"GET", "/v1/points/{id}", Role::Viewer, showPoint},
      {"GET", "/v1/points/{id}/why", Role::Viewer, showWhy, http::Workload::Slow},
      {"POST", "/v1/points/{id}/cancel", Role::Bot, cancelPoint},
      {"POST", "/v1/points/{id}/retry", Role::Bot, retryPoint},
      {"POST", "/v1/points/{id}/shell", Role::Bot, showHold},
      {"POST", "/v1/points/{id}/end-hold", Role::Bot, endHold},
  };
}

}  // namespace sweepd
