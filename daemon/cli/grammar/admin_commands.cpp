#include "daemon/cli/grammar/grammar.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/cli/remote/admin.hpp"

namespace sweepd::cli {
namespace {

void addHoldOptions(const Subcommand<HoldArguments>& command) {
  auto [app, arguments] = command;
  app.add_option("NAME", arguments.name)->required();
  app.add_flag("--cluster", arguments.isCluster, "The name is a cluster's");
  app.add_option("--reason", arguments.reason);
}

void addNodeOptions(const Subcommand<NodeArguments>& command) {
  command.app.add_option("NODE", command.arguments.node)->required();
  command.app.add_option("--pool", command.arguments.pool);
}

void addQuarantine(Grammar& grammar, CLI::App& admin) {
  const auto command = grammar.addRemote(admin, "quarantine", "Keep jobs off a node", quarantine);
  command.app.add_option("--reason", command.arguments.reason);
  command.app.add_option("--for", command.arguments.duration,
                         "Such as 2h; default until it is released");
  addNodeOptions(command);
}

void addPriority(Grammar& grammar, CLI::App& admin) {
  auto [app, arguments] =
      grammar.addRemote(admin, "priority", "Give a sweep's points one priority", prioritise);
  addId(app, "SWEEP", arguments.sweep);
  app.add_option("PRIORITY", arguments.priority)->required();
}

void addTokens(Grammar& grammar, CLI::App& admin) {
  CLI::App& tokens = *admin.add_subcommand("tokens", "Create, list and revoke tokens");
  tokens.alias("token")->require_subcommand(1);

  const auto create = grammar.addRemote(tokens, "create", "Print a new token, once", createToken);
  create.app.add_option("NAME", create.arguments.name)->required();
  create.app.add_option("--role", create.arguments.role)
      ->required()
      ->check(CLI::IsMember({"viewer", "bot", "operator"}));
  create.app.add_option("--team", create.arguments.team, "Its sweeps belong to this team");
  grammar.addRemote(tokens, "list", "List the valid tokens", listTokens);
  const auto revoke = grammar.addRemote(tokens, "revoke", "Revoke a token", revokeToken);
  addId(revoke.app, "ID", revoke.arguments.token);
}

void addRestore(Grammar& grammar, CLI::App& admin) {
  auto [app, arguments] =
      grammar.add(admin, "restore", "Put a backup in place while the daemon is stopped", restore);
  grammar.addConfigOption(app);
  app.add_option("FILE", arguments.path)->required();
}

}  // namespace

void addAdminCommands(Grammar& grammar, CLI::App& parent) {
  CLI::App& admin = *parent.add_subcommand("admin", "Operate the daemon");
  admin.require_subcommand(1);
  grammar.addConnectionOptions(admin);

  grammar.addRemote(admin, "pools", "Show capacity, queue and quarantine", listPools);
  grammar.addRemote(admin, "teams", "Show what each team holds, and its limits", listTeams);
  addHoldOptions(grammar.addRemote(admin, "pause", "Dispatch nothing more to a pool", pause));
  addHoldOptions(
      grammar.addRemote(admin, "drain", "Pause, and take back jobs that have not started", drain));
  addHoldOptions(grammar.addRemote(admin, "resume", "End a pause or a drain", resume));
  addQuarantine(grammar, admin);
  addNodeOptions(grammar.addRemote(admin, "release", "End a node's quarantine", release));
  addPriority(grammar, admin);
  addTokens(grammar, admin);
  grammar.addRemote(admin, "reload", "Read the configuration again", reload);
  grammar.addRemote(admin, "backup", "Copy the database while the daemon runs", backup);
  addRestore(grammar, admin);
  grammar.addRemote(admin, "audit", "Show who changed what", audit);
  grammar.addRemote(admin, "outbox", "List the messages that were given up", listDropped);
  const auto again = grammar.addRemote(admin, "resend", "Queue such a message again", resend);
  addId(again.app, "MESSAGE", again.arguments.message);
}

}  // namespace sweepd::cli
