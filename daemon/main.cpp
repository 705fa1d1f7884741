// The command line's grammar. CLI11 is slow to compile, so nothing else is here.
#include <CLI/CLI.hpp>

#include "daemon/cli/commands.hpp"

namespace sweepd::cli {
namespace {

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "sweepd " SWEEPD_VERSION);
    app_.require_subcommand(1);
    addConnection(app_);
    addOffline();
    addPlans(*app_.add_subcommand(
                      "plan", "Print the jobs that InferenceX's planners would; needs no daemon")
                  ->require_subcommand(1));
    addSubmit();
    addQueries();
    addActions();
    addAdmin(*app_.add_subcommand("admin", "Operate the daemon")->require_subcommand(1));
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : kBadInput;
    }
    return chosen_();
  }

 private:
  using Command = int (*)(const Arguments&);

  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& help,
                Command command) {
    return *parent.add_subcommand(name, help)->callback([this, command] {
      chosen_ = [this, command] { return guarded(command, a_); };
    });
  }

  CLI::App& addClient(CLI::App& parent, const std::string& name, const std::string& help,
                      Command command) {
    return addConnection(add(parent, name, help, command));
  }

  CLI::App& addConnection(CLI::App& app) {
    app.add_option("--url", a_.url, "The daemon's address; or SWEEPD_URL");
    app.add_option("--token-file", a_.tokenFile, "A file that holds the token; or SWEEPD_TOKEN");
    addConfig(app);
    app.add_flag("--json", a_.json, "Print the API's reply");
    return app;
  }

  CLI::App& addConfig(CLI::App& app) {
    app.add_option("-c,--config", a_.config,
                   "The configuration; default sweepd.yaml, then /etc/sweepd/sweepd.yaml");
    return app;
  }

  void addId(CLI::App& app, const std::string& what) {
    app.add_option(what, a_.id)->required()->check(CLI::PositiveNumber);
  }

  void addOffline() {
    addConfig(add(app_, "serve", "Run the daemon", runDaemon));
    auto& demo =
        add(app_, "demo", "Run a demo sweep against a simulated engine, and keep serving", runDemo);
    demo.add_option("--dir", a_.path, "Keep the demo's files in this folder");
    demo.add_option("--listen", a_.listen,
                    "Address and port; default 127.0.0.1:8470, or any free port");
    demo.add_flag("--exit", a_.exit, "Stop when the sweep has ended");
    auto& initial = add(app_, "init", "Write a configuration from runners.yaml and sinfo", init);
    initial.add_option("REPOSITORY", a_.path)->required();
    initial.add_option("-o,--output,--config", a_.config,
                       "Default sweepd.yaml; - for standard output");
    auto& checking = addConfig(
        add(app_, "check",
            "Report every problem in the configuration, the recipes and the clusters", check));
    checking.add_option("REPOSITORY", a_.path,
                        "Check this checkout's recipes, without a configuration");
    checking.add_option("--config-files", a_.configFiles,
                        "Check these master configs, without a configuration");
    checking.add_option("--extra-field", a_.extraFields, "A row field of your own");
    checking.add_option("--model-prefix", a_.modelPrefixes,
                        "Warn if it also catches another model");
    checking.add_option("--ref", a_.ref, "Check a commit instead of the files as they are");
    checking.add_flag("--offline", a_.offline, "Do not try the clusters");
    auto& rendering =
        addConfig(add(app_, "render", "Print exactly what would be submitted", render));
    rendering.add_option("KEY", a_.keys, "Recipe keys or globs")->required();
    addScope(rendering);
    rendering.add_flag("--json", a_.json);
    auto& explaining = addConfig(
        add(app_, "explain", "Name the cause, blame and deciding line of a log", explain));
    explaining.add_option("LOG", a_.path, "A file, or - for standard input")->required();
    explaining.add_flag("--json", a_.json);
  }

  CLI::App& addPlan(CLI::App& parent, const std::string& name, const std::string& help,
                    int (*command)(const PlanArguments&)) {
    auto& plan = *parent.add_subcommand(name, help)->callback([this, command] {
      chosen_ = [this, command] { return guarded(command, p_); };
    });
    plan.add_flag("--evals-only", p_.evalsOnly, "Only the eval jobs");
    plan.add_flag("--all-evals", p_.allEvals, "An eval for every eligible row");
    plan.add_option("--rules", p_.rules, "By default the files' format decides")
        ->check(CLI::IsMember({"2026-08", "latest"}));
    plan.add_option("--format", p_.format)->check(CLI::IsMember({"json", "table"}));
    plan.add_option("--extra-field", p_.extraFields, "A row field of your own");
    return plan;
  }

  CLI::App& addGenerator(CLI::App& parent, const std::string& name, const std::string& help) {
    auto& plan = addPlan(parent, name, help, planMatrix);
    plan.add_option("--config-files,--config-file", p_.configFiles, "Master configs")->required();
    plan.add_option("--runner-config", p_.runnerConfig, "Default configs/runners.yaml");
    plan.add_flag("--no-evals", p_.noEvals)->excludes("--evals-only")->excludes("--all-evals");
    plan.add_option("--runner-node-filter", p_.runnerNodeFilter,
                    "One row for each runner whose name holds this");
    plan.add_option("--scenario-type", p_.scenarios)
        ->check(CLI::IsMember({"fixed-seq-len", "agentic-coding"}));
    plan.add_option("--seq-lens,--seq-len", p_.lengths)->check(CLI::IsMember({"1k1k", "8k1k"}));
    return plan;
  }

  void addPlans(CLI::App& parent) {
    auto& full = addGenerator(parent, "full-sweep", "Every recipe that passes the filters");
    full.add_option("--model-prefix", p_.modelPrefixes, "Prefixes of the key");
    full.add_option("--precision", p_.precisions);
    full.add_option("--framework", p_.frameworks);
    full.add_option("--runner-type", p_.runnerTypes);
    full.add_option("--step-size", p_.stepSize, "The factor between concurrencies of a range");
    full.add_option("--min-conc", p_.minConc)->take_last();
    full.add_option("--max-conc", p_.maxConc)->take_last();
    full.add_option("--max-tp", p_.maxTp)->take_last();
    full.add_option("--max-ep", p_.maxEp)->take_last();
    full.add_flag("--single-node", p_.singleNode);
    full.add_flag("--multi-node", p_.multiNode);
    auto& named = addGenerator(parent, "test-config", "The named recipes");
    named.add_option("--config-keys,--config-key", p_.keys, "Keys or globs")->required();
    named.add_option("--conc", p_.conc, "Only these concurrencies");
    auto& changelog = addPlan(parent, "changelog",
                              "The entries that the head adds to the changelog", planChangelog);
    changelog.add_option("--base-ref", p_.baseRef)->required();
    changelog.add_option("--head-ref", p_.headRef)->required();
    changelog.add_option("--changelog-file", p_.changelogFile, "Default perf-changelog.yaml");
    changelog.add_option("--pr", p_.pr, "The pull request that pr-link must name");
    changelog.add_flag("--trim-conc", p_.trim, "Only each topology's lowest concurrency");
  }

  void addScope(CLI::App& app) {
    app.add_option("--ref", a_.ref, "Default HEAD");
    app.add_option("--conc", a_.conc, "Only these concurrencies")->delimiter(',');
    app.add_option("--evals", a_.evals)->check(CLI::IsMember({"default", "none", "only", "all"}));
    app.add_option("--label,--labels", a_.labels, "The pull request's labels")->delimiter(',');
  }

  void addSubmit() {
    auto& app = addClient(app_, "submit", "Start a sweep", submit);
    app.add_option("KEY", a_.keys,
                   "Recipe keys or globs; without any, the changelog's new entries");
    addScope(app);
    app.add_option("--base", a_.base, "Plan the changelog's entries since this ref; default main");
    app.add_option("--pr", a_.pr);
    app.add_option("--canary", a_.canary)->check(CLI::IsMember({"ready", "passed", "none"}));
    app.add_option("--priority", a_.priority, "Higher runs first");
    app.add_flag("--fail-fast", a_.failFast);
    app.add_flag("--fresh", a_.fresh, "Take nothing over from the pull request's earlier sweeps");
    app.add_flag("--dry-run", a_.dryRun, "Only show the points");
    app.add_flag("--wait", a_.wait, "Show progress until the sweep ends");
  }

  void addQueries() {
    auto& listing = addClient(app_, "status", "List sweeps, or show one with its points", status);
    listing.add_option("SWEEP", a_.id);
    listing.add_option("--pr", a_.pr);
    listing.add_option("--state", a_.state);
    listing.add_flag("--wait", a_.wait, "Show progress until the sweep ends");
    addId(addClient(app_, "why", "Say why a point waits or failed", why), "POINT");
    auto& log = addClient(app_, "logs", "Print an attempt's log", logs);
    addId(log, "ATTEMPT");
    log.add_flag("--point", a_.point, "The id is a point's: its latest attempt");
    log.add_flag("-f,--follow", a_.follow);
    log.add_option("-n,--tail", a_.tail, "Only the last lines");
    auto& table = addClient(app_, "results", "Print a sweep's results", results);
    addId(table, "SWEEP");
    table.add_option("--format", a_.format)->check(CLI::IsMember({"table", "json", "csv"}));
    table.add_option("--kind", a_.kind)->check(CLI::IsMember({"throughput", "eval"}));
    auto& comparing = addClient(app_, "compare",
                                "Compare a sweep with another; exits 1 on a regression", compare);
    addId(comparing, "SWEEP");
    comparing.add_option("BASELINE,--with", a_.with,
                         "Default: each recipe's last published results");
    comparing.add_option("--threshold", a_.threshold, "A share; default 0.05");
  }

  void addActions() {
    for (auto* app : {&addClient(app_, "cancel", "Cancel a sweep", cancel),
                      &addClient(app_, "retry", "Run again what has no valid result", retry)}) {
      addId(*app, "SWEEP");
      app->add_flag("--point", a_.point, "The id is a point's");
      app->add_flag("--wait", a_.wait, "Show progress until the sweep ends");
    }
    auto& app = addClient(app_, "reuse", "Make a sweep from an earlier one's results", reuse);
    app.add_option("RUN,--run-id", a_.id,
                   "Default: the pull request's newest successful full sweep");
    app.add_option("--pr", a_.pr)->required();
    app.add_option("--ref", a_.ref, "Default HEAD");
    app.add_option("--actor", a_.actor);
    app.add_flag("--fill", a_.fill, "Run the gaps");
    app.add_flag("--partial", a_.partial, "Leave the gaps out");
    app.add_flag("--accept-changed", a_.acceptChanged, "Take results whose inputs changed");
    app.add_flag("--wait", a_.wait, "Show progress until the sweep ends");
    addId(addClient(app_, "publish", "Mark a successful sweep as published", publish), "SWEEP");
  }

  void addAdmin(CLI::App& admin) {
    addConnection(admin);
    addClient(admin, "pools", "Show capacity, queue and quarantine", listPools);
    for (auto* app :
         {&addClient(admin, "pause", "Dispatch nothing more to a pool", pause),
          &addClient(admin, "drain", "Pause, and take back jobs that have not started", drain),
          &addClient(admin, "resume", "End a pause or a drain", resume)}) {
      app->add_option("NAME", a_.name)->required();
      app->add_flag("--cluster", a_.cluster, "The name is a cluster's");
      app->add_option("--reason", a_.reason);
    }
    auto& keeping = addClient(admin, "quarantine", "Keep jobs off a node", quarantine);
    keeping.add_option("--reason", a_.reason);
    keeping.add_option("--for", a_.duration, "Such as 2h; default until it is released");
    for (auto* app : {&keeping, &addClient(admin, "release", "End a node's quarantine", release)}) {
      app->add_option("NODE", a_.name)->required();
      app->add_option("--pool", a_.pool);
    }
    auto& priority = addClient(admin, "priority", "Give a sweep's points one priority", prioritise);
    addId(priority, "SWEEP");
    priority.add_option("PRIORITY", a_.priority)->required();
    auto& tokens = *admin.add_subcommand("tokens", "Create, list and revoke tokens")
                        ->alias("token")
                        ->require_subcommand(1);
    auto& creating = addClient(tokens, "create", "Print a new token, once", createToken);
    creating.add_option("NAME", a_.name)->required();
    creating.add_option("--role", a_.role)
        ->required()
        ->check(CLI::IsMember({"viewer", "bot", "operator"}));
    addClient(tokens, "list", "List the valid tokens", listTokens);
    addId(addClient(tokens, "revoke", "Revoke a token", revokeToken), "ID");
    addClient(admin, "reload", "Read the configuration again", reload);
    addClient(admin, "backup", "Copy the database while the daemon runs", backup);
    addConfig(add(admin, "restore", "Put a backup in place while the daemon is stopped", restore))
        .add_option("FILE", a_.path)
        ->required();
    addClient(admin, "audit", "Show who changed what", audit);
  }

  CLI::App app_{"Runs LLM-inference benchmark sweeps on Slurm", "sweepd"};
  Arguments a_;
  PlanArguments p_;
  std::function<int()> chosen_;
};

}  // namespace
}  // namespace sweepd::cli

int main(int argc, char** argv) {
  try {
    return sweepd::cli::CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "sweepd: " << error.what() << '\n';
    return sweepd::cli::kFailed;
  }
}
