#include "daemon/cli/local/plan.hpp"

#include <iostream>

#include "daemon/cli/common/inputs.hpp"
#include "daemon/cli/common/output.hpp"
#include "daemon/git/repository.hpp"
#include "recipes/changelog/printing.hpp"
#include "recipes/matrix/generator.hpp"

namespace sweepd::cli {
namespace {

Rules rulesFor(const PlanArguments& arguments, const Catalog& catalog) {
  if (!arguments.rules) return catalog.defaultRules();
  return catalog.rulesFor(arguments.rules == "latest" ? Rules::September2026 : Rules::August2026);
}

EvalMode evalModeOf(const GeneratorArguments& arguments) {
  if (arguments.smoke) return EvalMode::Smoke;
  if (arguments.allEvals) return EvalMode::All;
  if (arguments.evalsOnly) return EvalMode::Only;
  return arguments.noEvals ? EvalMode::None : EvalMode::Default;
}

Selection selectionOf(const GeneratorArguments& arguments, const Catalog& catalog) {
  Selection selection{.conc = arguments.conc,
                      .keyPrefixes = arguments.modelPrefixes,
                      .precisions = arguments.precisions,
                      .frameworks = arguments.frameworks,
                      .runnerTypes = arguments.runnerTypes,
                      .lengths = arguments.lengths,
                      .runnerNodeFilter = arguments.runnerNodeFilter,
                      .stepSize = arguments.stepSize,
                      .minConc = arguments.minConc,
                      .maxConc = arguments.maxConc,
                      .maxTp = arguments.maxTp,
                      .maxEp = arguments.maxEp,
                      .singleNode = arguments.singleNode,
                      .multiNode = arguments.multiNode};
  for (const auto& name : arguments.scenarios) {
    selection.scenarios.push_back(wire::decodeName<Scenario>(name));
  }
  if (!arguments.keys.empty()) selection.keys = catalog.resolve(arguments.keys);
  return selection;
}

const char* evalCell(const Row& row) {
  if (row.isEval()) return "only";
  return row.isMarkedForEval() ? "also" : "-";
}

void printTotals(const Matrix& matrix) {
  struct Total {
    int64_t points = 0;
    int64_t gpus = 0;
  };
  std::map<std::string, Total> byRunner;
  int64_t gpus = 0;
  for (const auto& entry : matrix) {
    Total& total = byRunner[entry.row.runner()];
    ++total.points;
    total.gpus += entry.row.gpus();
    gpus += entry.row.gpus();
  }
  Table rows{{"RUNNER", "POINTS", "GPUS"}};
  for (const auto& [runner, total] : byRunner) {
    rows.push_back({runner, std::to_string(total.points), std::to_string(total.gpus)});
  }
  rows.push_back({"total", std::to_string(matrix.size()), std::to_string(gpus)});
  printTable(rows);
}

void printMatrixTable(const Matrix& matrix) {
  Table rows{{"KEY", "RUNNER", "WORKLOAD", "TOPOLOGY", "CONC", "EVAL", "GPUS"}};
  for (const auto& entry : matrix) {
    const Row& row = entry.row;
    rows.push_back({entry.recipe->key, row.runner(), row.workloadName(), row.describeTopology(),
                    row.text(row.isVideo() ? "conc-list" : "conc"), evalCell(row),
                    std::to_string(row.gpus())});
  }
  printTable(rows);
  printLine("");
  printTotals(matrix);
}

void printMatrixJson(const Matrix& matrix) {
  Strings rows;
  for (const auto& entry : matrix) rows.push_back(dump(entry.row.json()));
  std::cout << '[' << join(rows, ",") << "]\n";
}

fs::path topOfRepository() {
  const Finished found = runCommand({{"git", "rev-parse", "--show-toplevel"}}, 1min);
  if (!found.ok()) throw InputError("run this inside the git repository: " + found.complaint());
  return trim(found.output);
}

}  // namespace

int planMatrix(const CommonOptions& /*options*/, const GeneratorArguments& arguments) {
  if (arguments.stepSize <= 1) throw InputError("--step-size must be greater than 1");
  if (arguments.maxConc && arguments.minConc > arguments.maxConc) {
    throw InputError("--min-conc must not be above --max-conc");
  }

  Problems problems;
  const auto catalog =
      catalogOfFiles(arguments.configFiles, arguments.runnersFile, arguments.extraFields, problems);
  problems.throwIfErrors();
  const GeneratorOptions options{
      .rules = rulesFor(arguments, *catalog),
      .experimentNames = arguments.experimentNames,
      .evals = evalModeOf(arguments),
      .concurrencies = arguments.trim ? Concurrencies::Lowest : Concurrencies::All};
  // Those about the files as a whole are `sweepd check`'s.
  Problems warnings;
  const Matrix matrix = generate(*catalog, selectionOf(arguments, *catalog), options, warnings);

  printWarnings(warnings);
  if (arguments.format == "table") {
    printMatrixTable(matrix);
  } else {
    printMatrixJson(matrix);
  }
  return kSucceeded;
}

int planChangelog(const CommonOptions& /*options*/, const ChangelogArguments& arguments) {
  const fs::path top = topOfRepository();
  const Repository repository(top);
  const auto base = repository.open(repository.resolve(unlessEmpty(arguments.baseRef)));
  const auto head = repository.open(repository.resolve(unlessEmpty(arguments.headRef)));
  const auto catalogOf = [&](const std::shared_ptr<const Revision>& revision) {
    Problems problems;
    auto catalog = Catalog::load(revision, arguments.extraFields, problems);
    problems.throwIfErrors();
    return catalog;
  };

  const auto catalog = catalogOf(head);
  OptionalText file;
  if (arguments.changelogFile) {
    file = fs::weakly_canonical(fs::absolute(*arguments.changelogFile)).lexically_relative(top);
  }
  const auto entries =
      changelogEntries(*base, *head, file, arguments.pr > 0 ? arguments.pr : std::nullopt);
  const PlanOptions options{.rules = rulesFor(arguments, *catalog),
                            .trim = arguments.trim,
                            .allEvals = arguments.allEvals,
                            .evalsOnly = arguments.evalsOnly};
  const Plan plan = planEntries(
      *catalog, [&] { return catalogOf(base); }, entries, options);

  if (arguments.format == "table") {
    Matrix all = plan.throughput;
    append(all, plan.evals);
    printMatrixTable(all);
  } else {
    std::cout << dump(printPlan(plan, entries, arguments.baseRef, arguments.headRef, options.rules))
              << '\n';
  }
  return kSucceeded;
}

}  // namespace sweepd::cli
