// The operator's routes.
#include "api/body.hpp"
#include "api/clock.hpp"
#include "api/routes/route.hpp"
#include "api/views/records.hpp"
#include "store/fleet.hpp"

namespace sweepd {
namespace {

void audited(const Exchange& exchange, const std::string& action, const std::string& target,
             const std::string& detail, const std::function<void(Database&)>& change) {
  exchange.context.commands.write([&](Database& db) {
    change(db);
    store::audit(db, {0, currentTime(), exchange.caller.name, action, target, detail});
  });
}

auto changeHold(const std::string& kind, const std::string& mode) {
  return [kind, mode](const Exchange& exchange) {
    std::string reason;
    readBody(exchange.body(),
             [&](Fields& fields) { reason = truncateUtf8(fields.text("reason"), 500); });
    const std::string& name = exchange.arguments.at(0);
    exchange.context.commands.hold(kind, name, mode, reason, exchange.caller);
    return exchange.read([&](Database& db) {
      Json pools = Json::array();
      for (const auto& pool : exchange.context.commands.pools(db)) {
        if ((kind == "pool" ? pool.name : pool.cluster) == name) {
          pools.push_back(views::pool(db, pool));
        }
      }
      return views::wholeList(pools);
    });
  };
}

http::Response listQuarantine(const Exchange& exchange) {
  return exchange.read([](Database& db) {
    Json items = Json::array();
    for (const auto& quarantine : store::quarantinesOf(db, "")) {
      items.push_back(views::quarantine(quarantine));
    }
    return views::wholeList(items);
  });
}

http::Response addQuarantine(const Exchange& exchange) {
  Quarantine quarantine;
  int64_t durationMs = 0;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"node"});
    quarantine = {.pool = fields.text("pool"),
                  .node = fields.text("node", "node"),
                  .reason = std::string(
                      truncateUtf8(fields.text("reason", "by " + exchange.caller.name), 500))};
    durationMs = fields.duration("duration", 0);
    // It goes into sbatch's --exclude, where a slash would name a file and a comma another node.
    if (quarantine.node.empty() || quarantine.node.size() > 255 ||
        !isVariableName("_" + replaceAll(replaceAll(quarantine.node, "-", "_"), ".", "_"))) {
      fields.error("node", "write one node's name");
    }
  });
  exchange.context.commands.quarantine(quarantine, durationMs, exchange.caller);
  return listQuarantine(exchange);
}

http::Response releaseNode(const Exchange& exchange) {
  const std::string& node = exchange.arguments.at(0);
  audited(exchange, "release", "node " + node, "", [&](Database& db) {
    auto quarantined = store::quarantinesOf(db, exchange.text("pool"));
    std::erase_if(quarantined,
                  [&](const Quarantine& quarantine) { return quarantine.node != node; });
    if (quarantined.empty()) throw Refusal(404, "no such node is in quarantine");
    for (const auto& quarantine : quarantined) store::clearNode(db, quarantine.pool, node);
  });
  return listQuarantine(exchange);
}

http::Response changePriority(const Exchange& exchange) {
  double priority = 0;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"priority"});
    priority = readPriority(fields);
  });
  const int64_t id = exchange.id();
  audited(exchange, "priority", "sweep " + std::to_string(id), textOf(priority),
          [&](Database& db) { store::setPriority(db, findOrRefuse<Sweep>(db, id).id, priority); });
  return http::json({{"sweep_id", id}, {"priority", priority}});
}

Json tokenView(const Token& token) {
  return {{"id", token.id},
          {"name", token.name},
          {"role", token.role},
          {"created_at", timestamp(token.createdAt)},
          {"revoked_at", timestamp(token.revokedAt)}};
}

http::Response listTokens(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    return views::page(store::tokenPage(db, exchange.number("cursor", 0), exchange.limit() + 1),
                       exchange.limit(), tokenView);
  });
}

http::Response issueToken(const Exchange& exchange) {
  Token token;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"name", "role"});
    token = {.name = fields.text("name", "unnamed"),
             .role = fields.choice("role", {"viewer", "bot", "operator"}),
             .createdAt = currentTime()};
    if (trim(token.name).empty() || token.name.size() > 100) {
      fields.error("name", "takes 1 to 100 characters");
    }
  });
  std::string secret;
  audited(exchange, "create-token", "token " + token.name, token.role,
          [&](Database& db) { secret = createToken(db, token); });
  Json view = tokenView(token);
  view["token"] = secret;
  return http::json(view, 201);
}

http::Response revokeToken(const Exchange& exchange) {
  Token token;
  audited(exchange, "revoke-token", "token " + std::to_string(exchange.id()), "",
          [&](Database& db) {
            token = findOrRefuse<Token>(db, exchange.id());
            if (token.revokedAt == 0) token.revokedAt = currentTime();
            db.save(token);
            if (!store::hasOperator(db)) {
              throw Refusal(409, "this is the last operator's token; create another first");
            }
          });
  return http::json(tokenView(token));
}

http::Response reloadConfiguration(const Exchange& exchange) {
  exchange.context.commands.reload(exchange.caller);
  return http::json({{"reloaded", true}});
}

http::Response makeBackup(const Exchange& exchange) {
  return http::json({{"path", exchange.context.commands.backup(exchange.caller)}});
}

http::Response listAudit(const Exchange& exchange) {
  return exchange.read([&](Database& db) {
    return views::page(store::auditPage(db, exchange.number("cursor", 0), exchange.limit() + 1),
                       exchange.limit(), [](const AuditEntry& entry) {
                         return Json{{"id", entry.id},         {"at", timestamp(entry.at)},
                                     {"actor", entry.actor},   {"action", entry.action},
                                     {"target", entry.target}, {"detail", entry.detail}};
                       });
  });
}

}  // namespace

Routes adminRoutes() {
  Routes routes{{"GET", "/v1/admin/quarantine", Role::Operator, listQuarantine},
                {"POST", "/v1/admin/quarantine", Role::Operator, addQuarantine},
                {"DELETE", "/v1/admin/quarantine/{node}", Role::Operator, releaseNode},
                {"POST", "/v1/admin/sweeps/{id}/priority", Role::Operator, changePriority},
                {"GET", "/v1/admin/tokens", Role::Operator, listTokens},
                {"POST", "/v1/admin/tokens", Role::Operator, issueToken},
                {"DELETE", "/v1/admin/tokens/{id}", Role::Operator, revokeToken},
                {"POST", "/v1/admin/reload", Role::Operator, reloadConfiguration},
                {"POST", "/v1/admin/backup", Role::Operator, makeBackup},
                {"GET", "/v1/admin/audit", Role::Operator, listAudit}};
  for (const std::string kind : {"pool", "cluster"}) {
    for (const auto& [verb, mode] :
         {std::pair{"pause", "paused"}, {"drain", "draining"}, {"resume", ""}}) {
      routes.push_back({"POST", "/v1/admin/" + kind + "s/{name}/" + verb, Role::Operator,
                        changeHold(kind, mode)});
    }
  }
  return routes;
}

}  // namespace sweepd
