#include "daemon/cli/grammar/command_line.hpp"

#include "daemon/cli/common/output.hpp"
#include "daemon/cli/grammar/grammar.hpp"

namespace sweepd::cli {

int runCommandLine(int argc, char** argv) {
  return runReportingErrors([&] {
    Grammar grammar;
    CLI::App app("Runs LLM-inference benchmark sweeps on Slurm", "sweepd");
    app.set_version_flag("--version", "sweepd " SWEEPD_VERSION);
    app.require_subcommand(1);
    grammar.addConnectionOptions(app);
    addLocalCommands(grammar, app);
    addPlanCommands(grammar, app);
    addSweepCommands(grammar, app);
    addAdminCommands(grammar, app);

    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      // `--help` and `--version` come this way too.
      return app.exit(error) == 0 ? kSucceeded : kBadInput;
    }
    return grammar.chosen();
  });
}

}  // namespace sweepd::cli
