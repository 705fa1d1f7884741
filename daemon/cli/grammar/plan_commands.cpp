#include "daemon/cli/grammar/grammar.hpp"
#include "daemon/cli/local/plan.hpp"

namespace sweepd::cli {
namespace {

void addPlanOptions(CLI::App& app, PlanArguments& arguments) {
  app.add_flag("--evals-only", arguments.evalsOnly, "Only the eval jobs");
  app.add_flag("--all-evals", arguments.allEvals, "An eval for every eligible row");
  app.add_flag("--trim-conc", arguments.trim, "Only each topology's lowest concurrency");
  app.add_option("--rules", arguments.rules, "By default the files' format decides")
      ->check(CLI::IsMember({"2026-08", "latest"}));
  app.add_option("--format", arguments.format)->check(CLI::IsMember({"json", "table"}));
  app.add_option("--extra-field", arguments.extraFields, "A row field of your own");
}

void addGeneratorOptions(CLI::App& app, GeneratorArguments& arguments) {
  addPlanOptions(app, arguments);
  app.add_option("--config-files,--config-file", arguments.configFiles, "Master configs")
      ->required();
  app.add_option("--runner-config", arguments.runnersFile, "Default configs/runners.yaml");
  app.add_flag("--no-evals", arguments.noEvals)->excludes("--evals-only")->excludes("--all-evals");
  app.add_flag("--smoke", arguments.smoke, "The lowest concurrencies, and the usual evals")
      ->excludes("--trim-conc", "--no-evals", "--evals-only", "--all-evals");
  app.add_option("--runner-node-filter", arguments.runnerNodeFilter,
                 "One row for each runner whose name holds this");
  app.add_option("--scenario-type", arguments.scenarios)
      ->check(CLI::IsMember({"fixed-seq-len", "agentic-coding", "video-generation"}));
  app.add_option("--seq-lens,--seq-len", arguments.lengths)->check(CLI::IsMember({"1k1k", "8k1k"}));
}

void addFullSweep(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] =
      grammar.add(parent, "full-sweep", "Every recipe that passes the filters", planMatrix);
  addGeneratorOptions(app, arguments);
  app.add_option("--model-prefix", arguments.modelPrefixes, "Prefixes of the key");
  app.add_option("--precision", arguments.precisions);
  app.add_option("--framework", arguments.frameworks);
  app.add_option("--runner-type", arguments.runnerTypes);
  app.add_option("--step-size", arguments.stepSize, "The factor between concurrencies of a range");
  app.add_option("--min-conc", arguments.minConc)->take_last();
  app.add_option("--max-conc", arguments.maxConc)->take_last();
  app.add_option("--max-tp", arguments.maxTp)->take_last();
  app.add_option("--max-ep", arguments.maxEp)->take_last();
  app.add_flag("--single-node", arguments.singleNode);
  app.add_flag("--multi-node", arguments.multiNode);
}

void addTestConfig(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.add(parent, "test-config", "The named recipes", planMatrix);
  addGeneratorOptions(app, arguments);
  app.add_option("--config-keys,--config-key", arguments.keys, "Keys or globs")->required();
  app.add_option("--conc", arguments.conc, "Only these concurrencies");
  app.add_option("--exp-names", arguments.experimentNames, "Only the rows with these names");
}

void addChangelog(Grammar& grammar, CLI::App& parent) {
  auto [app, arguments] = grammar.add(
      parent, "changelog", "The entries that the head adds to the changelog", planChangelog);
  addPlanOptions(app, arguments);
  app.add_option("--base-ref", arguments.baseRef)->required();
  app.add_option("--head-ref", arguments.headRef)->required();
  app.add_option("--changelog-file", arguments.changelogFile, "Default perf-changelog.yaml");
  app.add_option("--pr", arguments.pr, "The pull request that pr-link must name");
}

}  // namespace

void addPlanCommands(Grammar& grammar, CLI::App& parent) {
  CLI::App& plan = *parent.add_subcommand(
      "plan", "Print the jobs that InferenceX's planners would; needs no daemon");
  plan.require_subcommand(1);
  addFullSweep(grammar, plan);
  addTestConfig(grammar, plan);
  addChangelog(grammar, plan);
}

}  // namespace sweepd::cli
