#include "recipes/changelog/plan.hpp"

#include "recipes/changelog/append_only.hpp"
#include "recipes/matrix/generator.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/matrix/trim.hpp"

namespace sweepd {
namespace {

/// An entry with the recipes that its keys name.
struct ResolvedEntry {
  ChangelogEntry entry;
  std::vector<const Recipe*> recipes;
};

std::vector<Scenario> scenariosOf(const ChangelogEntry& entry) {
  if (entry.scenarios.empty()) return {Scenario::FixedLength, Scenario::Agentic};
  auto scenarios = allValues<Scenario>();
  std::erase_if(scenarios, [&](Scenario scenario) { return !contains(entry.scenarios, scenario); });
  return scenarios;
}

/// Hands out each scenario of each recipe once, however many entries name it.
class UnplannedScenarios {
 public:
  /// One selection for each set of scenarios that some of the entry's recipes have left.
  std::vector<Selection> take(const ResolvedEntry& resolved, const PlanOptions& options) {
    std::vector<Selection> selections;
    for (const Recipe* recipe : resolved.recipes) {
      auto scenarios = scenariosOf(resolved.entry);
      std::erase_if(scenarios,
                    [&](Scenario scenario) { return !taken_.emplace(recipe, scenario).second; });
      if (scenarios.empty()) continue;
      const auto known = std::ranges::find(selections, scenarios, &Selection::scenarios);
      if (known == selections.end()) {
        selections.push_back(
            {.keys = std::vector{recipe}, .conc = options.conc, .scenarios = scenarios});
      } else {
        known->keys->push_back(recipe);
      }
    }
    return selections;
  }

 private:
  std::set<std::pair<const Recipe*, Scenario>> taken_;
};

void checkCombination(const std::vector<ChangelogEntry>& entries, const PlanOptions& options,
                      Problems& problems) {
  const bool anyAppendOnly = std::ranges::any_of(entries, &ChangelogEntry::appendOnly);
  const bool asksForEvals = options.allEvals || options.evalsOnly;
  for (const auto& entry : entries) {
    if (anyAppendOnly && !entry.appendOnly) {
      problems.error(entry.where, "",
                     "an ordinary entry cannot share a sweep with an `append-only` one");
    }
    if (asksForEvals && (entry.appendOnly || entry.noEvals)) {
      problems.error(entry.where, entry.appendOnly ? "append-only" : "no-evals",
                     "cannot be combined with all-evals or evals-only");
    }
  }
}

std::vector<const Recipe*> recipesOf(const Catalog& catalog, const ChangelogEntry& entry,
                                     Problems& problems) {
  try {
    return catalog.resolve(entry.keys);
  } catch (const InputError& error) {
    // A request's own keys come as an entry of no file.
    const std::string key = entry.where.file ? "config-keys" : "";
    for (const auto& problem : error.problems()) {
      const bool isOfBrokenEntry = problem.where.file != nullptr;
      problems.add(isOfBrokenEntry ? problem : Problem{true, entry.where, key, problem.message});
    }
    return {};
  }
}

/// A video recipe is planned only by an entry that names its scenario.
void checkNamedVideo(const ResolvedEntry& resolved, Problems& problems) {
  const auto scenarios = scenariosOf(resolved.entry);
  const auto isSelected = [&](const Deployment& each) {
    return contains(scenarios, each.scenario);
  };
  for (const Recipe* recipe : resolved.recipes) {
    const bool hasVideo = std::ranges::any_of(recipe->deployments, &Deployment::isVideo);
    const bool isNamed = resolved.entry.where.file && contains(resolved.entry.keys, recipe->key);
    if (hasVideo && isNamed && std::ranges::none_of(recipe->deployments, isSelected)) {
      problems.error(resolved.entry.where, recipe->key,
                     "plans nothing; add `scenario-type: [video-generation]`");
    }
  }
}

std::vector<ResolvedEntry> resolveEntries(const Catalog& head, std::vector<ChangelogEntry> entries,
                                          const PlanOptions& options) {
  std::erase_if(entries, [](const auto& entry) { return entry.retired; });
  // An entry that wants all evals must claim its keys before one that wants the usual subset.
  std::ranges::stable_partition(entries, &ChangelogEntry::allEvals);
  Problems problems;
  checkCombination(entries, options, problems);
  std::vector<ResolvedEntry> resolved;
  for (const auto& entry : entries) resolved.push_back({entry, recipesOf(head, entry, problems)});
  for (const auto& each : resolved) checkNamedVideo(each, problems);
  problems.throwIfErrors();
  return resolved;
}

ScenariosByKey appendedScenarios(const std::vector<ResolvedEntry>& entries) {
  ScenariosByKey appended;
  for (const auto& [entry, recipes] : entries) {
    if (!entry.appendOnly) continue;
    for (const Recipe* recipe : recipes) {
      for (const Scenario scenario : scenariosOf(entry)) appended[recipe->key].insert(scenario);
    }
  }
  return appended;
}

Matrix expandAppended(const Catalog& base, const Catalog& head, Selection selection, Rules rules) {
  Matrix after = expand(head, selection, rules);
  for (const Recipe*& recipe : *selection.keys) recipe = base.find(recipe->key);
  return addedPoints(expand(base, selection, rules), std::move(after));
}

/// With a `base`, only the points that `head` adds to it.
void planThroughput(const Catalog& head, const Catalog* base,
                    const std::vector<ResolvedEntry>& entries, const PlanOptions& options,
                    const MatrixSink& sink) {
  if (options.evalsOnly) return;
  Problems problems;
  const MatrixSink digested = [&](Matrix piece) {
    digestRecipes(head, piece, options.rules, problems);
    if (problems.errors() == 0) sink(std::move(piece));
  };
  Matrix toTrim;
  const MatrixSink expanded = options.trim ? collectInto(toTrim) : digested;

  UnplannedScenarios unplanned;
  for (const auto& resolved : entries) {
    if (resolved.entry.evalsOnly || resolved.entry.allEvals) continue;
    for (const auto& selection : unplanned.take(resolved, options)) {
      if (base == nullptr) {
        expand(head, selection, options.rules, expanded);
      } else {
        expanded(expandAppended(*base, head, selection, options.rules));
      }
    }
  }
  if (options.trim) digested(trimToLowest(std::move(toTrim), options.rules));
  problems.throwIfErrors();
}

bool hasTooLittlePrefillEp(const Row& row, const ChangelogEntry& entry) {
  return row.isMultinode() &&
         row.shape(WorkerRole::Prefill).ep < entry.evalMinPrefillEp.value_or(0);
}

Matrix evalsOf(const Catalog& catalog, Selection selection, EvalMode mode, Rules rules) {
  // No other fixed length is ever evaluated.
  selection.lengths = {"8k1k"};
  Matrix rows = expand(catalog, selection, rules);
  if (rules == Rules::November2026) {
    // A row that does not bind fails the plan as a throughput row.
    Problems unbound;
    digestRecipes(catalog, rows, rules, unbound);
    for (auto& entry : rows) entry.row.erase("recipe-fingerprint");
  }
  return selectEvals(std::move(rows), mode, rules);
}

Matrix planEvals(const Catalog& head, const std::vector<ResolvedEntry>& entries,
                 const PlanOptions& options) {
  if (options.noEvals) return {};
  UnplannedScenarios unplanned;
  Matrix matrix;
  for (const auto& resolved : entries) {
    const ChangelogEntry& entry = resolved.entry;
    if (entry.appendOnly || entry.noEvals) continue;
    const EvalMode mode = options.allEvals || entry.allEvals ? EvalMode::All : EvalMode::Only;
    for (const auto& selection : unplanned.take(resolved, options)) {
      for (auto& eval : evalsOf(head, selection, mode, options.rules)) {
        if (!hasTooLittlePrefillEp(eval.row, entry)) matrix.push_back(std::move(eval));
      }
    }
  }
  if (options.rules != Rules::August2026) {
    unmarkCollidingEvals(matrix);
    keepMarkedEvals(matrix);
  }
  return matrix;
}

}  // namespace

std::vector<ChangelogEntry> changelogEntries(const Tree& base, const Tree& head,
                                             const std::optional<std::string>& file,
                                             std::optional<int64_t> pullRequest) {
  const auto pathIn = [&](const Tree& tree) {
    return file.value_or(Catalog::findRoot(tree) + "perf-changelog.yaml");
  };
  const std::string path = pathIn(head);
  const auto after = head.read(path);
  if (!after) throw InputError("the revision has no " + path);
  auto entries = appendedEntries(base.read(pathIn(base)).value_or(""), *after, path, pullRequest);
  if (entries.empty()) {
    throw InputError(path + " has no new entry since the base, so there is nothing to sweep");
  }
  return entries;
}

Plan planEntries(const Catalog& head, const std::function<std::shared_ptr<const Catalog>()>& base,
                 std::vector<ChangelogEntry> entries, const PlanOptions& options) {
  Plan plan;
  planEntries(head, base, std::move(entries), options, [&](Matrix piece) {
    for (auto& entry : piece) {
      (entry.row.isEval() ? plan.evals : plan.throughput).push_back(std::move(entry));
    }
  });
  return plan;
}

void planEntries(const Catalog& head, const std::function<std::shared_ptr<const Catalog>()>& base,
                 std::vector<ChangelogEntry> entries, const PlanOptions& options,
                 const MatrixSink& sink) {
  const auto resolved = resolveEntries(head, std::move(entries), options);
  const ScenariosByKey appended = appendedScenarios(resolved);
  std::shared_ptr<const Catalog> before;
  if (!appended.empty()) {
    before = base();
    checkAppendOnlyScope(*before, head, appended);
  }
  planThroughput(head, before.get(), resolved, options, sink);
  sink(planEvals(head, resolved, options));
}

std::string planBucket(const Row& row) {
  if (!row.isEval()) {
    return (row.isMultinode() ? "multi_node/" : "single_node/") + row.workloadName();
  }
  const std::string evals = row.isAgentic() ? "agentic_evals" : "evals";
  return row.isMultinode() ? "multinode_" + evals : evals;
}

}  // namespace sweepd
