#include "api/commands/body.hpp"
#include "api/routes/route.hpp"
#include "api/views/fleet.hpp"
#include "store/queries/fleet.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxGivenReasonBytes = 500;
constexpr size_t kMaxNodeNameBytes = 255;

/// Of one pool or cluster, or else all.
http::Response showPools(const Exchange& exchange, const std::optional<HoldScope>& scope) {
  Context& context = exchange.context;
  return exchange.view([&](Database& db) {
    Json items = Json::array();
    for (const auto& pool : context.fleet.pools(db)) {
      if (!scope || scope->covers(pool.name, pool.cluster)) {
        items.push_back(views::pool(db, pool, context.now()));
      }
    }
    return views::wholeList(std::move(items));
  });
}

http::Response listPools(const Exchange& exchange) { return showPools(exchange, std::nullopt); }

std::string readReason(Fields& fields, const std::string& fallback = "") {
  return std::string(truncateUtf8(fields.text("reason", fallback), kMaxGivenReasonBytes));
}

/// Without a mode, the route ends the hold.
Route holdRoute(HoldScope::Kind kind, const std::string& verb, std::optional<HoldMode> mode) {
  const auto handle = [kind, mode](const Exchange& exchange) {
    std::string reason;
    readBody(exchange.body(), [&](Fields& fields) { reason = readReason(fields); });
    const HoldScope scope{kind, exchange.arguments.at(0)};
    if (mode) {
      exchange.context.fleet.hold(scope, *mode, unlessEmpty(reason), exchange.caller);
    } else {
      exchange.context.fleet.resume(scope, exchange.caller);
    }
    return showPools(exchange, scope);
  };
  return {"POST", fmt::format("/v1/admin/{}s/{{name}}/{}", kind, verb), Role::Operator, handle};
}

http::Response listQuarantines(const Exchange& exchange) {
  return exchange.view([&](Database& db) {
    Json items = Json::array();
    for (const auto& quarantine : store::quarantines(db)) {
      items.push_back(views::quarantine(db, quarantine, exchange.context.now()));
    }
    return views::wholeList(std::move(items));
  });
}

http::Response addQuarantine(const Exchange& exchange) {
  QuarantineOrder order;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"node"});
    order.pool = unlessEmpty(fields.text("pool"));
    order.node = fields.text("node");
    order.reason = readReason(fields, "by " + exchange.caller.name);
    order.length = fields.duration("duration");
    // It goes into sbatch's --exclude, where a slash would name a file and a comma another node.
    const bool isOneName = isPlainName(order.node) && order.node.size() <= kMaxNodeNameBytes;
    if (fields.has("node") && !isOneName) fields.error("node", "write one node's name");
  });
  exchange.context.fleet.quarantine(order, exchange.caller);
  return listQuarantines(exchange);
}

http::Response releaseNode(const Exchange& exchange) {
  exchange.context.fleet.release(exchange.arguments.at(0), exchange.text("pool"), exchange.caller);
  return listQuarantines(exchange);
}

http::Response reloadConfiguration(const Exchange& exchange) {
  exchange.context.fleet.reload(exchange.caller);
  return http::json({{"reloaded", true}});
}

http::Response makeBackup(const Exchange& exchange) {
  return http::json({{"path", exchange.context.fleet.backup(exchange.caller)}});
}

}  // namespace

Routes fleetRoutes() {
  Routes routes{
      {"GET", "/v1/pools", Role::Viewer, listPools},
      {"GET", "/v1/admin/quarantine", Role::Operator, listQuarantines},
      {"POST", "/v1/admin/quarantine", Role::Operator, addQuarantine},
      {"DELETE", "/v1/admin/quarantine/{node}", Role::Operator, releaseNode},
      {"POST", "/v1/admin/reload", Role::Operator, reloadConfiguration},
      {"POST", "/v1/admin/backup", Role::Operator, makeBackup},
  };
  for (const auto kind : allValues<HoldScope::Kind>()) {
    routes.push_back(holdRoute(kind, "pause", HoldMode::Paused));
    routes.push_back(holdRoute(kind, "drain", HoldMode::Draining));
    routes.push_back(holdRoute(kind, "resume", std::nullopt));
  }
  return routes;
}

}  // namespace sweepd
