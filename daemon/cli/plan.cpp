#include "daemon/cli/plan.hpp"

#include <cstring>
#include <iostream>

#include "cluster/process/child.hpp"
#include "cluster/repository.hpp"
#include "daemon/cli/output.hpp"
#include "recipes/changelog/plan.hpp"
#include "recipes/matrix/evals.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/yaml/yaml.hpp"

namespace sweepd::cli {
namespace {

SourceFile sourceFile(const std::string& path) {
  auto text = fs::is_directory(path) ? std::nullopt : readFile(path, yaml::kMaxBytes + 1);
  if (!text) {
    throw InputError("cannot read " + path + ": " +
                     (fs::is_directory(path) ? "it is a folder" : std::strerror(errno)));
  }
  return {path, std::move(*text)};
}

Rules rulesOf(const PlanArguments& arguments, const Catalog& catalog) {
  if (arguments.rules.empty()) return catalog.defaultRules();
  return arguments.rules == "latest" ? Rules::Latest : Rules::August2026;
}

EvalMode evalModeOf(const PlanArguments& arguments) {
  if (arguments.allEvals) return EvalMode::All;
  if (arguments.evalsOnly) return EvalMode::Only;
  return arguments.noEvals ? EvalMode::None : EvalMode::Default;
}

void printRows(const Rows& rows) {
  std::vector<Strings> table{{"KEY", "RUNNER", "WORKLOAD", "TOPOLOGY", "CONC", "EVAL", "GPUS"}};
  std::map<std::string, std::pair<int64_t, int64_t>> totals;
  int64_t gpus = 0;
  for (const auto& row : rows) {
    const Json& fields = row.fields;
    const std::string workload =
        isAgentic(fields) ? "agentic"
                          : lengthsName(integerOf(fields, "isl"), integerOf(fields, "osl"));
    const std::string eval = isTrue(fields, "run-eval") ? "also" : "-";
    table.push_back({row.recipe->key, textOf(fields, "runner"), workload, describeTopology(fields),
                     textOf(fields, "conc"), isEval(fields) ? "only" : eval,
                     std::to_string(rowGpus(fields))});
    ++totals[textOf(fields, "runner")].first;
    totals[textOf(fields, "runner")].second += rowGpus(fields);
    gpus += rowGpus(fields);
  }
  printTable(table);
  table = {{"RUNNER", "POINTS", "GPUS"}};
  for (const auto& [runner, total] : totals) {
    table.push_back({runner, std::to_string(total.first), std::to_string(total.second)});
  }
  table.push_back({"total", std::to_string(rows.size()), std::to_string(gpus)});
  printLine("");
  printTable(table);
}

/// Warnings that are about this plan, not about the files as a whole, which are `sweepd check`'s.
void warnOfVideo(const std::vector<const Recipe*>& recipes) {
  for (const Recipe* recipe : recipes) {
    if (recipe->videoBlocks > 0) {
      std::cerr << printable(Problem{false, recipe->where, recipe->key,
                                     "its video-generation blocks are not planned"}
                                 .text())
                << '\n';
    }
  }
}

}  // namespace

std::shared_ptr<Catalog> catalogOfFiles(const Strings& files, const std::string& runnerConfig,
                                        const Strings& extraFields, Problems& problems) {
  std::vector<SourceFile> masters;
  for (const auto& file : files) masters.push_back(sourceFile(file));
  fs::path folder = fs::absolute(files.at(0)).lexically_normal().parent_path();
  if (folder.filename() != "configs" && folder.parent_path().filename() == "configs") {
    folder = folder.parent_path();
  }
  std::optional<SourceFile> runners;
  if (!runnerConfig.empty()) runners = sourceFile(runnerConfig);
  for (const auto& usual : {fs::path("configs/runners.yaml"), folder / "runners.yaml"}) {
    if (!runners && fs::exists(usual)) runners = sourceFile(usual);
  }
  return std::make_shared<Catalog>(
      openFolder(folder.filename() == "configs" ? folder.parent_path() : fs::current_path()), "",
      masters, runners, extraFields, problems);
}

int planMatrix(const PlanArguments& arguments) {
  if (arguments.stepSize <= 1) throw InputError("--step-size must be greater than 1");
  if (arguments.minConc && arguments.maxConc && *arguments.minConc > *arguments.maxConc) {
    throw InputError("--min-conc must not be above --max-conc");
  }
  Problems problems;
  const auto catalog = catalogOfFiles(arguments.configFiles, arguments.runnerConfig,
                                      arguments.extraFields, problems);
  problems.throwIfErrors();
  Selection selection{std::nullopt,         arguments.conc,       arguments.modelPrefixes,
                      arguments.precisions, arguments.frameworks, arguments.runnerTypes,
                      arguments.lengths,    arguments.scenarios,  arguments.runnerNodeFilter,
                      arguments.stepSize,   arguments.minConc,    arguments.maxConc,
                      arguments.maxTp,      arguments.maxEp,      arguments.singleNode,
                      arguments.multiNode};
  if (!arguments.keys.empty()) selection.keys = catalog->resolve(arguments.keys);
  const Rules rules = rulesOf(arguments, *catalog);
  const Rows rows = selectEvals(expand(*catalog, selection, rules), evalModeOf(arguments), rules);

  Problems prefixes;
  checkKeyPrefixes(*catalog, arguments.modelPrefixes, prefixes);
  printWarnings(prefixes);
  warnOfVideo(catalog->recipes().empty() ? std::vector<const Recipe*>{}
                                         : selection.keys.value_or(catalog->resolve({"*"})));
  if (arguments.format == "table") {
    printRows(rows);
    return 0;
  }
  std::string text = "[";
  for (const auto& row : rows) text.append(text.size() > 1 ? "," : "").append(dump(row.fields));
  std::cout << text << "]\n";
  return 0;
}

int planChangelog(const PlanArguments& arguments) {
  const Finished top = runCommand({{"git", "rev-parse", "--show-toplevel"}}, 60'000);
  if (!top.ok()) throw InputError("run this inside the git repository: " + top.complaint());
  const Repository repository(trim(top.output));
  const auto base = repository.open(repository.resolve(arguments.baseRef));
  const auto head = repository.open(repository.resolve(arguments.headRef));
  const auto catalogOf = [&](const std::shared_ptr<const Revision>& revision) {
    Problems problems;
    auto catalog = Catalog::load(revision, arguments.extraFields, problems);
    problems.throwIfErrors();
    return catalog;
  };
  const auto catalog = catalogOf(head);
  const std::string file = arguments.changelogFile.empty()
                               ? ""
                               : fs::weakly_canonical(fs::absolute(arguments.changelogFile))
                                     .lexically_relative(trim(top.output))
                                     .string();
  const auto entries = changelogEntries(*base, *head, file, arguments.pr);
  const Rules rules = rulesOf(arguments, *catalog);
  Plan plan = planEntries(*catalog, [&] { return catalogOf(base); }, entries,
                          {rules, arguments.trim, arguments.allEvals, arguments.evalsOnly});
  if (arguments.format == "table") {
    plan.throughput.insert(plan.throughput.end(), plan.evals.begin(), plan.evals.end());
    printRows(plan.throughput);
  } else {
    std::cout << dump(printPlan(plan, entries, arguments.baseRef, arguments.headRef, rules))
              << '\n';
  }
  return 0;
}

}  // namespace sweepd::cli
