// `sweepd admin`.
#include "daemon/cli/client.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/host.hpp"

namespace sweepd::cli {
namespace {

const Strings kQuarantineColumns{"pool", "node", "until", "probation", "reason"};

int show(const Arguments& arguments, const Json& reply, const Strings& columns) {
  arguments.json
      ? printJson(reply)
      : printItems(reply.contains("items") ? reply["items"] : Json::array({reply}), columns);
  return 0;
}

int showValue(const Arguments& arguments, const Json& reply, const std::string& text) {
  arguments.json ? printJson(reply) : printLine(text);
  return 0;
}

int showPools(const Arguments& arguments, const Json& reply) {
  show(arguments, reply,
       {"name", "cluster", "state", "gpus", "gpus_used", "gpus_pending", "queued", "reason",
        "cluster_error"});
  Json nodes = Json::array();
  for (const auto& pool : reply["items"]) {
    nodes.insert(nodes.end(), pool["quarantined"].begin(), pool["quarantined"].end());
  }
  if (!nodes.empty() && !arguments.json) printItems(nodes, kQuarantineColumns);
  return 0;
}

int changeHold(const Arguments& arguments, const std::string& verb) {
  return showPools(arguments,
                   Client(arguments).post(std::string("/v1/admin/") +
                                              (arguments.cluster ? "clusters/" : "pools/") +
                                              http::escape(arguments.name) + "/" + verb,
                                          {{"reason", arguments.reason}}));
}

}  // namespace

int listPools(const Arguments& arguments) {
  return showPools(arguments, Client(arguments).get("/v1/pools"));
}
int pause(const Arguments& arguments) { return changeHold(arguments, "pause"); }
int drain(const Arguments& arguments) { return changeHold(arguments, "drain"); }
int resume(const Arguments& arguments) { return changeHold(arguments, "resume"); }

int quarantine(const Arguments& arguments) {
  Json body{{"node", arguments.name}, {"pool", arguments.pool}};
  if (!arguments.reason.empty()) body["reason"] = arguments.reason;
  if (!arguments.duration.empty()) body["duration"] = arguments.duration;
  return show(arguments, Client(arguments).post("/v1/admin/quarantine", body), kQuarantineColumns);
}

int release(const Arguments& arguments) {
  return show(arguments,
              Client(arguments).remove("/v1/admin/quarantine/" + http::escape(arguments.name) +
                                       "?pool=" + http::escape(arguments.pool)),
              kQuarantineColumns);
}

int prioritise(const Arguments& arguments) {
  return show(
      arguments,
      Client(arguments).post("/v1/admin/sweeps/" + std::to_string(arguments.id) + "/priority",
                             {{"priority", arguments.priority.value_or(0)}}),
      {"sweep_id", "priority"});
}

int createToken(const Arguments& arguments) {
  const Json token = Client(arguments).post("/v1/admin/tokens",
                                            {{"name", arguments.name}, {"role", arguments.role}});
  if (!token.contains("token")) {
    throw std::runtime_error(
        "token " + textOf(token, "id") +
        " was created, but the reply that held it was lost; revoke it and create another");
  }
  return showValue(arguments, token, token["token"]);
}

int listTokens(const Arguments& arguments) {
  return show(arguments, {{"items", Client(arguments).all("/v1/admin/tokens?")}, {"next", nullptr}},
              {"id", "name", "role", "created_at"});
}
int revokeToken(const Arguments& arguments) {
  return show(arguments,
              Client(arguments).remove("/v1/admin/tokens/" + std::to_string(arguments.id)),
              {"id", "name", "role", "revoked_at"});
}
int reload(const Arguments& arguments) {
  return showValue(arguments, Client(arguments).post("/v1/admin/reload"), "reloaded");
}
int audit(const Arguments& arguments) {
  return show(arguments, Client(arguments).get("/v1/admin/audit?limit=200"),
              {"at", "actor", "action", "target", "detail"});
}

int backup(const Arguments& arguments) {
  const Json reply = Client(arguments).post("/v1/admin/backup");
  return showValue(arguments, reply, reply["path"]);
}

int restore(const Arguments& arguments) {
  const fs::path aside = restoreDatabase(validConfig(arguments), arguments.path);
  printLine("restored " + arguments.path +
            (aside.empty() ? "" : "; what it replaced is in " + aside.string()));
  return 0;
}

}  // namespace sweepd::cli
