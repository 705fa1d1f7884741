#include "api/commands/body.hpp"
#include "api/http/tokens.hpp"
#include "api/routes/route.hpp"
#include "api/views/common.hpp"
#include "store/queries/access.hpp"

namespace sweepd {
namespace {

constexpr size_t kMaxTokenNameBytes = 100;

Json tokenView(const Token& token) {
  return {{"id", token.id},
          {"name", token.name},
          {"role", token.role},
          {"team", orNull(token.team)},
          {"created_at", views::timestamp(token.createdAt)},
          {"revoked_at", views::timestamp(token.revokedAt)}};
}

Json auditView(const AuditEntry& entry) {
  return {{"id", entry.id},         {"at", views::timestamp(entry.at)}, {"actor", entry.actor},
          {"action", entry.action}, {"target", entry.target},           {"detail", entry.detail}};
}

http::Response showCaller(const Exchange& exchange) {
  return http::json({{"name", exchange.token.name},
                     {"role", exchange.token.role},
                     {"team", orNull(exchange.token.team)},
                     {"version", SWEEPD_VERSION}});
}

http::Response listTokens(const Exchange& exchange) {
  return exchange.view([&](Database& db) {
    return views::page(store::validTokens(db, exchange.page()), exchange.limit(), tokenView);
  });
}

TeamName readTeam(Fields& fields, Context& context) {
  TeamName team = unlessEmpty(fields.text("team"));
  Strings names;
  for (const auto& each :
       context.readers.read([&](Database& db) { return context.fleet.teams(db); }))
    names.push_back(each.name);
  if (team && !contains(names, *team)) {
    fields.error("team",
                 "the configuration's `teams` has no `" + *team + "`" + suggestion(*team, names));
  }
  return team;
}

http::Response issueToken(const Exchange& exchange) {
  std::string name;
  Role role = Role::Viewer;
  TeamName team;
  readBody(exchange.body(), [&](Fields& fields) {
    fields.require({"name", "role"});
    name = fields.text("name");
    role = fields.choice<Role>("role").value_or(role);
    team = readTeam(fields, exchange.context);
    const bool isUsable = !trim(name).empty() && name.size() <= kMaxTokenNameBytes;
    if (fields.has("name") && !isUsable) {
      fields.error("name", fmt::format("takes 1 to {} characters", kMaxTokenNameBytes));
    }
  });

  const std::string secret = newTokenSecret();
  Token token;
  exchange.context.access.change([&](Database& /*db*/, AccessChanges& changes) {
    token = changes.addToken(name, role, secret, team);
    changes.audit(exchange.caller.name, "create-token", "token " + name,
                  team ? fmt::format("{} of {}", role, *team) : nameOf(role));
  });
  Json view = tokenView(token);
  view.emplace("token", secret);
  return http::json(view, Status::Created);
}

http::Response revokeToken(const Exchange& exchange) {
  Token token;
  exchange.context.access.change([&](Database& db, AccessChanges& changes) {
    token = findOrRefuse(db, exchange.id<TokenId>());
    changes.revoke(token);
    if (!store::hasOperatorToken(db)) {
      throw Refusal(Status::Conflict, "this is the last operator's token; create another first");
    }
    changes.audit(exchange.caller.name, "revoke-token", fmt::format("token {}", token.id));
  });
  return http::json(tokenView(token));
}

http::Response listAudit(const Exchange& exchange) {
  return exchange.view([&](Database& db) {
    return views::page(store::auditLog(db, exchange.page()), exchange.limit(), auditView);
  });
}

}  // namespace

Routes accessRoutes() {
  return {
      {"GET", "/v1/whoami", Role::Viewer, showCaller},
      {"GET", "/v1/admin/tokens", Role::Operator, listTokens},
      {"POST", "/v1/admin/tokens", Role::Operator, issueToken},
      {"DELETE", "/v1/admin/tokens/{id}", Role::Operator, revokeToken},
      {"GET", "/v1/admin/audit", Role::Operator, listAudit},
  };
}

}  // namespace sweepd
