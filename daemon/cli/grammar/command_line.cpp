#include "daemon/cli/grammar/command_line.hpp"

#include "daemon/cli/common/output.hpp"
#include "daemon/cli/grammar/grammar.hpp"

namespace sweepd::cli {

namespace {

Strings subcommandsOf(const CLI::App& command) {
  Strings names;
  for (const CLI::App* each : command.get_subcommands({})) names.push_back(each->get_name());
  return names;
}

std::string describeMistake(const CLI::App& command, const Strings& leftOver,
                            const CLI::ParseError& error) {
  const Strings subcommands = subcommandsOf(command);
  if (leftOver.empty() && !subcommands.empty()) return "name a command: " + join(subcommands, ", ");
  if (leftOver.empty()) return error.what();
  const std::string& word = leftOver.front();
  if (word.starts_with('-')) {
    const std::string flag = word.substr(0, word.find('='));
    return "there is no option `" + flag + "`" + suggestion(flag, asTyped(command).flags);
  }
  if (subcommands.empty()) return "the argument `" + word + "` is one too many";
  return "there is no command `" + word + "`" + suggestion(word, subcommands);
}

std::string explainUsageError(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* command = &app;
  std::string path = app.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    path += " " + command->get_name();
  }
  Strings leftOver = app.remaining(true);
  std::erase(leftOver, "--");
  return path + ": " + describeMistake(*command, leftOver, error) + "\n`" + path +
         " --help` shows what it takes";
}

}  // namespace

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
    } catch (const CLI::Success& helpOrVersion) {
      return app.exit(helpOrVersion);
    } catch (const CLI::ParseError& error) {
      throw InputError(explainUsageError(app, error));
    }
    return grammar.chosen();
  });
}

}  // namespace sweepd::cli
