#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>

#include "daemon/cli/common/options.hpp"

/// The command line's grammar. CLI11 is slow to compile, so no other folder includes it.
namespace sweepd::cli {

/// A subcommand, with the struct that its options fill.
template <class Arguments>
struct Subcommand {
  CLI::App& app;
  Arguments& arguments;
};

TypedCommand asTyped(const CLI::App& command);

class Grammar {
 public:
  template <class Arguments>
  using Run = int (*)(const CommonOptions&, const Arguments&);

  template <class Arguments>
  Subcommand<Arguments> add(CLI::App& parent, const std::string& name, const std::string& help,
                            Run<Arguments> run) {
    // The subcommand's callback owns them.
    auto arguments = std::make_shared<Arguments>();
    CLI::App* app = parent.add_subcommand(name, help);
    app->callback([this, app, run, arguments] {
      common.command = asTyped(*app);
      chosen = [this, run, arguments] { return run(common, *arguments); };
    });
    return {*app, *arguments};
  }

  /// One that speaks to the daemon.
  template <class Arguments>
  Subcommand<Arguments> addRemote(CLI::App& parent, const std::string& name,
                                  const std::string& help, Run<Arguments> run) {
    auto subcommand = add(parent, name, help, run);
    addConnectionOptions(subcommand.app);
    return subcommand;
  }

  void addConfigOption(CLI::App& app) {
    app.add_option("-c,--config", common.config,
                   "The configuration; default sweepd.yaml, then /etc/sweepd/sweepd.yaml");
  }

  void addConnectionOptions(CLI::App& app) {
    app.add_option("--url", common.url, "The daemon's address; or SWEEPD_URL");
    app.add_option("--token-file", common.tokenFile,
                   "A file that holds the token; or SWEEPD_TOKEN");
    addConfigOption(app);
    app.add_flag("--json", common.json, "Print the API's reply");
  }

  CommonOptions common;
  /// Set by parsing.
  std::function<int()> chosen;
};

/// CLI11's own checks print their limits with hundreds of digits.
CLI::Validator wholeNumber(int64_t least = 1);
/// `name` is SWEEP, POINT or the like.
void addId(CLI::App& app, const std::string& name, int64_t& id);

/// The options that `submit` and `render` share.
void addScopeOptions(const Subcommand<SweepArguments>& command);

// Each is in the file of its name.
void addLocalCommands(Grammar& grammar, CLI::App& parent);
void addPlanCommands(Grammar& grammar, CLI::App& parent);
void addSweepCommands(Grammar& grammar, CLI::App& parent);
void addAdminCommands(Grammar& grammar, CLI::App& parent);

}  // namespace sweepd::cli
