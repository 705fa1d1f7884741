#include "daemon/cli/grammar/grammar.hpp"
#include "daemon/cli/local/commands.hpp"
#include "daemon/cli/local/init_starter.hpp"

namespace sweepd::cli {
namespace {

void addDemo(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.add(
      parent, "demo", "Run a demo sweep against a simulated engine, and keep serving", runDemo);
  app.add_option("--dir", arguments.folder, "Keep the demo's files in this folder");
  app.add_option("--listen", arguments.listen,
                 "Address and port; default 127.0.0.1:8470, or any free port");
  app.add_flag("--exit", arguments.exits, "Stop when the sweep has ended");
}

void addInit(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.add(parent, "init", "Write a configuration from runners.yaml and sinfo", init);
  app.add_option("REPOSITORY", arguments.repository, "With --starter, the folder to write")
      ->required();
  app.add_option("--starter", arguments.starter, "Also write a small repository for this engine")
      ->check(CLI::IsMember(allNames<Starter>()));
  app.add_option("--extra-field", arguments.extraFields, "A row field of your own")
      ->allow_extra_args(false);
  app.add_option("-o,--output,--config", grammar.common.config,
                 "Default sweepd.yaml; - for standard output");
}

void addCheck(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.add(parent, "check",
                  "Report every problem in the configuration, the recipes and the clusters", check);
  grammar.addConfigOption(app);
  app.add_option("REPOSITORY", arguments.repository,
                 "Check this checkout's recipes, without a configuration");
  app.add_option("--config-files", arguments.configFiles,
                 "Check these master configs, without a configuration");
  app.add_option("--extra-field", arguments.extraFields, "A row field of your own");
  app.add_option("--model-prefix", arguments.modelPrefixes,
                 "Warn if it also catches another model");
  app.add_option("--ref", arguments.ref, "Check a commit instead of the files as they are");
  auto* offline =
      app.add_flag("--offline", arguments.offline, "Do not try the clusters, GitHub or Slack");
  app.add_flag("--all", arguments.listsAll, "List every problem of a kind, not only the first few");
  auto* probe = app.add_flag("--probe", arguments.probes,
                             "Run a short job on each pool, and report what a benchmark would get")
                    ->excludes(offline);
  app.add_option("--image", arguments.probeImage,
                 "The probe's image; default that of a recipe of the pool")
      ->needs(probe);
  app.add_option("--queue-minutes", arguments.probeMinutes,
                 "How long the probe may wait for nodes; default 10")
      ->check(CLI::Range(0, 10'000))
      ->needs(probe);
}

void addRender(Grammar& grammar, CLI::App& parent) {
  const auto command =
      grammar.add(parent, "render", "Print exactly what would be submitted", render);
  grammar.addConfigOption(command.app);
  command.app.add_option("KEY", command.arguments.keys, "Recipe keys or globs");
  addScopeOptions(command);
  auto* json = command.app.add_flag("--json", grammar.common.json);
  auto* script = command.app
                     .add_flag("--script", command.arguments.asScript,
                               "Print a batch script that runs one point without the daemon")
                     ->excludes(json);
  command.app.add_option("--job", command.arguments.scriptJob, "Which of several, from 1")
      ->transform(wholeNumber())
      ->needs(script);
}

void addExplain(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.add(parent, "explain", "Name the cause, blame and deciding line of a log", explain);
  grammar.addConfigOption(app);
  app.add_option("LOG", arguments.path, "A file, or - for standard input")->required();
  app.add_flag("--json", grammar.common.json);
}

}  // namespace

void addLocalCommands(Grammar& grammar, CLI::App& parent) {
  grammar.addConfigOption(grammar.add(parent, "serve", "Run the daemon", runDaemon).app);
  addDemo(grammar, parent);
  addInit(grammar, parent);
  addCheck(grammar, parent);
  addRender(grammar, parent);
  addExplain(grammar, parent);
}

}  // namespace sweepd::cli
