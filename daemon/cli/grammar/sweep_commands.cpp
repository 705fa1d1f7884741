#include "daemon/cli/grammar/grammar.hpp"
#include "daemon/cli/remote/compare.hpp"
#include "daemon/cli/remote/export.hpp"
#include "daemon/cli/remote/points.hpp"
#include "daemon/cli/remote/results.hpp"
#include "daemon/cli/remote/shell.hpp"
#include "daemon/cli/remote/sweeps.hpp"
#include "daemon/cli/remote/tuning.hpp"
#include "daemon/cli/remote/usage.hpp"

namespace sweepd::cli {
namespace {

void addWaitFlag(CLI::App& app, bool& wait) {
  app.add_flag("--wait", wait, "Show progress until the sweep ends");
}

void addSubmit(Grammar& grammar, CLI::App& parent) {
  const auto command = grammar.addRemote(parent, "submit", "Start a sweep", submit);
  auto [app, arguments] = command;
  app.add_option("KEY", arguments.keys,
                 "Recipe keys or globs; without any, the changelog's new entries");
  addScopeOptions(command);
  app.add_option("--base", arguments.base,
                 "Plan the changelog's entries since this ref; default main");
  app.add_option("--pr", arguments.pr, "The pull request's number")->transform(wholeNumber(0));
  app.add_option("--canary", arguments.canary, "What must succeed before the other points start")
      ->check(CLI::IsMember({"ready", "passed", "none"}));
  app.add_option("--priority", arguments.priority, "Higher runs first");
  app.add_option("--repeats", arguments.repeats, "Measure each point this many times")
      ->transform(wholeNumber());
  auto* target = app.add_option("--target", arguments.experiment.targets,
                                "Find the highest concurrency within this, such as 'p99_ttft<=1'")
                     ->allow_extra_args(false);
  app.add_option("--range", arguments.experiment.range,
                 "The concurrencies to search, such as 4,256")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(target);
  app.add_flag("--fail-fast", arguments.failFast, "Skip the waiting points once a recipe fails");
  app.add_flag("--fresh", arguments.fresh,
               "Take nothing over from the pull request's earlier sweeps");
  app.add_option("--max-gpu-hours", arguments.maxGpuHours,
                 "Cancel the sweep once it has spent this");
  app.add_option("--hold", arguments.hold,
                 "Keep the first failed job's allocation for `sweepd shell`, such as 30m");
  auto* ifChanged = app.add_flag("--if-changed", arguments.ifChanged,
                                 "Run only the points that have no recent result");
  app.add_option("--max-age", arguments.maxAge, "How old that result may be; default 7d")
      ->needs(ifChanged);
  app.add_flag("--dry-run", arguments.dryRun, "Only show the points, their cost and their time");
  addWaitFlag(app, arguments.wait);
}

void addStatus(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.addRemote(parent, "status", "List sweeps, or show one with its points", status);
  app.add_option("SWEEP", arguments.sweep, "The sweep's number; without it, the newest sweeps")
      ->transform(wholeNumber(0));
  app.add_option("--pr", arguments.pr, "The pull request's number")->transform(wholeNumber(0));
  app.add_option("--state", arguments.state, "Only the sweeps in this state");
  addWaitFlag(app, arguments.wait);
}

void addWhy(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.addRemote(parent, "why", "Say why a point waits or failed", why);
  addId(app, "POINT", arguments.point);
}

void addShell(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.addRemote(
      parent, "shell", "Open a shell in the allocation that a failed point's job keeps", shell);
  addId(app, "POINT", arguments.point);
  auto* command = app.add_option("COMMAND", arguments.command,
                                 "After --, a command to run in place of the shell");
  app.add_flag("--end", arguments.endsHold, "Give the allocation back")->excludes(command);
}

void addUsage(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.addRemote(parent, "usage", "Show who spent GPU-hours", usage);
  app.add_option("--by", arguments.groups, "Any of team, person, sku and recipe; default team")
      ->delimiter(',')
      ->check(CLI::IsMember({"team", "person", "sku", "recipe"}));
  app.add_option("--from,--since", arguments.from,
                 "A date, a time, or a time ago such as 7d; default 30d");
  app.add_option("--to,--until", arguments.to, "The same, and not included; default now");
  app.add_option("--team", arguments.team, "Only this team's");
  app.add_option("--format", arguments.format)->check(CLI::IsMember({"table", "json", "csv"}));
}

void addLogs(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.addRemote(parent, "logs", "Print an attempt's log", logs);
  addId(app, "ATTEMPT", arguments.id);
  app.add_flag("--point", arguments.isPoint,
               "The number is a point's; print its latest attempt's log");
  app.add_flag("-f,--follow", arguments.follow, "Go on until the attempt ends");
  app.add_option("-n,--tail", arguments.tail, "Only the last lines")->transform(wholeNumber(0));
}

void addResults(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.addRemote(parent, "results", "Print a sweep's results", results);
  addId(app, "SWEEP", arguments.sweep);
  app.add_option("--format", arguments.format)->check(CLI::IsMember({"table", "json", "csv"}));
  app.add_option("--kind", arguments.kind)->check(CLI::IsMember({"throughput", "eval"}));
  app.add_option("--repeats", arguments.repeats, "Each point's median run, or all its runs")
      ->check(CLI::IsMember({"median", "all"}));
}

void addSearch(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.addRemote(parent, "search", "Show a search's probes and answers", search);
  addId(app, "SWEEP", arguments.sweep);
}

void addHistory(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.addRemote(parent, "history", "Show a recipe's results across commits", history);
  app.add_option("KEY", arguments.key)->required();
  app.add_option("--conc", arguments.conc, "Only this concurrency")->transform(wholeNumber());
  app.add_option("--sku", arguments.sku);
  app.add_option("--kind", arguments.kind)->check(CLI::IsMember({"throughput", "eval"}));
  app.add_option("--limit", arguments.limit, "How many of its latest sweeps; default 100")
      ->transform(wholeNumber());
  app.add_option("--format", arguments.format)->check(CLI::IsMember({"table", "json", "csv"}));
}

void addCompare(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.addRemote(
      parent, "compare", "Compare a sweep with another; exits 1 on a regression", compare);
  addId(app, "SWEEP", arguments.sweep);
  app.add_option("BASELINE,--with", arguments.baseline,
                 "Default: each recipe's last published results")
      ->transform(wholeNumber(0));
  app.add_option("--threshold", arguments.threshold, "A share; default 0.05");
  app.add_flag("--confirm", arguments.confirms,
               "First run more repeats of the undecided points, on both sides");
}

void addTargetOptions(const Subcommand<TargetArguments>& command) {
  auto [app, arguments] = command;
  addId(app, "SWEEP", arguments.id);
  app.add_flag("--point", arguments.isPoint, "The number is a point's");
  addWaitFlag(app, arguments.wait);
}

void addReuse(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.addRemote(parent, "reuse", "Make a sweep from an earlier one's results", reuse);
  app.add_option("SWEEP,--run-id", arguments.source,
                 "Default: the pull request's newest successful full sweep")
      ->transform(wholeNumber(0));
  app.add_option("--pr", arguments.pr, "The pull request's number")
      ->required()
      ->transform(wholeNumber());
  app.add_option("--ref", arguments.ref, "Default HEAD");
  app.add_option("--actor", arguments.actor, "The person for whom you ask");
  app.add_flag("--fill", arguments.fill, "Run the gaps");
  app.add_flag("--partial", arguments.partial, "Leave the gaps out");
  app.add_flag("--accept-changed", arguments.acceptChanged, "Take results whose inputs changed");
  addWaitFlag(app, arguments.wait);
}

void addPublish(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.addRemote(parent, "publish", "Mark a successful sweep as published", publish);
  addId(app, "SWEEP", arguments.id);
}

void addExport(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.addRemote(
      parent, "export", "Write a sweep's results in the layout that InferenceX-app ingests",
      exportSweep);
  addId(app, "SWEEP", arguments.sweep);
  app.add_option("FOLDER", arguments.folder, "A new or empty one")->required();
}

}  // namespace

void addScopeOptions(const Subcommand<SweepArguments>& command) {
  auto [app, arguments] = command;
  app.add_option(
         "--rows", arguments.rowsFile,
         "In place of keys: the JSON that InferenceX's planner printed; - for standard input")
      ->type_name("FILE");
  app.add_option("--ref", arguments.ref, "Default HEAD");
  app.add_option("--conc", arguments.conc, "Only these concurrencies")
      ->delimiter(',')
      ->transform(wholeNumber(0));
  app.add_option("--evals", arguments.evals)
      ->check(CLI::IsMember({"default", "none", "only", "all"}));
  app.add_option("--label,--labels", arguments.labels, "The pull request's labels")->delimiter(',');
  ExperimentArguments& experiment = arguments.experiment;
  app.add_option("--image", experiment.image, "In place of the recipe's");
  app.add_option("--env", experiment.env, "Set a variable: NAME=VALUE")->allow_extra_args(false);
  app.add_option("--arg", experiment.args, "Set an engine flag of an srt-recipe: FLAG=VALUE")
      ->allow_extra_args(false);
  app.add_option("--vary", experiment.vary,
                 "Run each value of image, conc, env.NAME or args.FLAG: NAME=VALUE,VALUE")
      ->allow_extra_args(false);
}

void addSweepCommands(Grammar& grammar, CLI::App& parent) {
  addSubmit(grammar, parent);
  addStatus(grammar, parent);
  addWhy(grammar, parent);
  addLogs(grammar, parent);
  addShell(grammar, parent);
  addResults(grammar, parent);
  addCompare(grammar, parent);
  addSearch(grammar, parent);
  addHistory(grammar, parent);
  addUsage(grammar, parent);
  addTargetOptions(grammar.addRemote(parent, "cancel", "Cancel a sweep", cancel));
  addTargetOptions(grammar.addRemote(parent, "retry", "Run again what has no valid result", retry));
  addReuse(grammar, parent);
  addPublish(grammar, parent);
  addExport(grammar, parent);
}

}  // namespace sweepd::cli
