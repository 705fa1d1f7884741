#include "daemon/cli/remote/admin.hpp"

#include "daemon/cli/client/client.hpp"
#include "daemon/cli/common/output.hpp"

namespace sweepd::cli {
namespace {

const Strings kQuarantineColumns{"pool", "node", "until", "probation", "reason"};

/// A list, or one item.
int showTable(const CommonOptions& options, const Json& reply, const Strings& columns) {
  if (options.json) {
    printJson(reply);
  } else {
    printItems(reply.value("items", Json::array({reply})), columns);
  }
  return kSucceeded;
}

int showLine(const CommonOptions& options, const Json& reply, const std::string& line) {
  if (options.json) {
    printJson(reply);
  } else {
    printLine(line);
  }
  return kSucceeded;
}

void printObstacles(const Json& pool) {
  const std::string name = textOf(pool, "name");
  const Json& nodes = field(pool, "slurm_nodes");
  if (!field(nodes, "unusable").empty()) {
    printLine(fmt::format("{}: {} usable, {} drained, {} down", name, textOf(nodes, "usable"),
                          textOf(nodes, "drained"), textOf(nodes, "down")));
  }
  for (const auto& node : field(nodes, "unusable")) {
    printLine(fmt::format("  {} is {}: {}", textOf(node, "node"), textOf(node, "state"),
                          textOf(node, "reason")));
  }
  for (const auto& maintenance : field(pool, "maintenance")) {
    printLine(fmt::format("{}: maintenance {} from {} to {}, on {} of its nodes", name,
                          textOf(maintenance, "name"), textOf(maintenance, "starts_at"),
                          textOf(maintenance, "ends_at"), field(maintenance, "nodes").size()));
  }
  if (const int64_t gpus = integerOf(pool, "gpus_on_hold"); gpus > 0) {
    printLine(fmt::format("{}: failed jobs keep {} GPUs for debugging", name, gpus));
  }
  if (const auto start = unlessEmpty(textOf(pool, "expected_start_at"))) {
    printLine(name + ": Slurm expects to start its next job at " + *start);
  }
}

int showPools(const CommonOptions& options, const Json& reply) {
  showTable(options, reply,
            {"name", "cluster", "state", "gpus", "gpus_used", "gpus_pending", "queued", "reason",
             "error", "cluster_error"});
  Json quarantines = Json::array();
  for (const auto& pool : field(reply, "items")) {
    for (const auto& node : field(pool, "quarantined")) quarantines.push_back(node);
    if (!options.json) printObstacles(pool);
  }
  if (!quarantines.empty() && !options.json) printItems(quarantines, kQuarantineColumns);
  return kSucceeded;
}

int changeHold(const CommonOptions& options, const HoldArguments& arguments,
               const std::string& verb) {
  const std::string path =
      fmt::format("/v1/admin/{}/{}/{}", arguments.isCluster ? "clusters" : "pools",
                  http::escape(arguments.name), verb);
  return showPools(options, Client(options).post(path, {{"reason", arguments.reason}}));
}

}  // namespace

int listPools(const CommonOptions& options, const NoArguments& /*arguments*/) {
  return showPools(options, Client(options).get("/v1/pools"));
}

int listTeams(const CommonOptions& options, const NoArguments& /*arguments*/) {
  return showTable(options, Client(options).get("/v1/teams"),
                   {"name", "weight", "gpus_held", "max_gpus", "max_priority"});
}

int pause(const CommonOptions& options, const HoldArguments& arguments) {
  return changeHold(options, arguments, "pause");
}

int drain(const CommonOptions& options, const HoldArguments& arguments) {
  return changeHold(options, arguments, "drain");
}

int resume(const CommonOptions& options, const HoldArguments& arguments) {
  return changeHold(options, arguments, "resume");
}

int quarantine(const CommonOptions& options, const NodeArguments& arguments) {
  Json body{{"node", arguments.node}, {"pool", arguments.pool}};
  if (arguments.reason) body.emplace("reason", *arguments.reason);
  if (arguments.duration) body.emplace("duration", *arguments.duration);
  return showTable(options, Client(options).post("/v1/admin/quarantine", body), kQuarantineColumns);
}

int release(const CommonOptions& options, const NodeArguments& arguments) {
  const std::string path = fmt::format("/v1/admin/quarantine/{}?pool={}",
                                       http::escape(arguments.node), http::escape(arguments.pool));
  return showTable(options, Client(options).remove(path), kQuarantineColumns);
}

int prioritise(const CommonOptions& options, const PriorityArguments& arguments) {
  const std::string path = fmt::format("/v1/admin/sweeps/{}/priority", arguments.sweep);
  return showTable(options, Client(options).post(path, {{"priority", arguments.priority}}),
                   {"sweep_id", "priority"});
}

int createToken(const CommonOptions& options, const NewTokenArguments& arguments) {
  Json body{{"name", arguments.name}, {"role", arguments.role}};
  if (arguments.team) body.emplace("team", *arguments.team);
  const Json token = Client(options).post("/v1/admin/tokens", body);
  if (!token.contains("token")) {
    throw std::runtime_error(fmt::format(
        "token {} was created, but the reply that held it was lost; revoke it and create another",
        textOf(token, "id")));
  }
  return showLine(options, token, textOf(token, "token"));
}

int listTokens(const CommonOptions& options, const NoArguments& /*arguments*/) {
  const Json all{{"items", Client(options).getAll("/v1/admin/tokens")}, {"next", nullptr}};
  return showTable(options, all, {"id", "name", "role", "created_at", "team"});
}

int revokeToken(const CommonOptions& options, const TokenArguments& arguments) {
  const Json token = Client(options).remove(fmt::format("/v1/admin/tokens/{}", arguments.token));
  return showTable(options, token, {"id", "name", "role", "revoked_at"});
}

int reload(const CommonOptions& options, const NoArguments& /*arguments*/) {
  return showLine(options, Client(options).post("/v1/admin/reload"), "reloaded");
}

int backup(const CommonOptions& options, const NoArguments& /*arguments*/) {
  const Json reply = Client(options).post("/v1/admin/backup");
  return showLine(options, reply, textOf(reply, "path"));
}

int audit(const CommonOptions& options, const NoArguments& /*arguments*/) {
  return showTable(options, Client(options).get("/v1/admin/audit?limit=200"),
                   {"at", "actor", "action", "target", "detail"});
}

int listDropped(const CommonOptions& options, const NoArguments& /*arguments*/) {
  const Json all{{"items", Client(options).getAll("/v1/admin/outbox")}, {"next", nullptr}};
  return showTable(options, all, {"id", "target", "about", "dropped_at", "error"});
}

int resend(const CommonOptions& options, const MessageArguments& arguments) {
  const Json reply =
      Client(options).post(fmt::format("/v1/admin/outbox/{}/resend", arguments.message));
  return showLine(options, reply, fmt::format("message {} is queued again", arguments.message));
}

}  // namespace sweepd::cli
