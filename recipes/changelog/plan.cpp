#include "recipes/changelog/plan.hpp"

#include "recipes/changelog/append_only.hpp"
#include "recipes/matrix/evals.hpp"
#include "recipes/srt/srt.hpp"

namespace sweepd {
namespace {

Strings scenariosOf(const ChangelogEntry& entry) {
  Strings scenarios{"fixed-seq-len", "agentic-coding"};
  std::erase_if(scenarios, [&](const auto& name) {
    return !entry.scenarios.empty() && !contains(entry.scenarios, name);
  });
  return scenarios;
}

/// Hands out each scenario of each recipe once, however many entries name it.
class Unplanned {
 public:
  std::vector<Selection> take(const std::vector<const Recipe*>& recipes,
                              const ChangelogEntry& entry, const PlanOptions& options) {
    std::vector<Selection> groups;
    for (const Recipe* recipe : recipes) {
      Strings scenarios = scenariosOf(entry);
      std::erase_if(scenarios,
                    [&](const auto& name) { return !taken_.emplace(recipe, name).second; });
      if (scenarios.empty()) continue;
      auto group = std::ranges::find(groups, scenarios, &Selection::scenarios);
      if (group == groups.end()) {
        group = groups.insert(
            group,
            {.keys = std::vector<const Recipe*>{}, .conc = options.conc, .scenarios = scenarios});
      }
      if (group->keys) group->keys->push_back(recipe);
    }
    return groups;
  }

 private:
  std::set<std::pair<const Recipe*, std::string>> taken_;
};

Rows trimToLowest(Rows rows, Rules rules) {
  std::unordered_map<std::string, size_t> lowest;
  std::vector<bool> dropped(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    Json& row = rows[i].fields;
    if (isMultinode(row)) row["conc"] = Json::array({lowestConcurrency(row)});
    if (isMultinode(row) && rules != Rules::Latest) continue;
    const auto [leader, isNew] = lowest.try_emplace(topologyKey(row), i);
    if (isNew) continue;
    dropped[lowestConcurrency(row) < lowestConcurrency(rows[leader->second].fields)
                ? std::exchange(leader->second, i)
                : i] = true;
  }
  Rows kept;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!dropped[i]) kept.push_back(std::move(rows[i]));
  }
  return kept;
}

void checkCombination(const std::vector<ChangelogEntry>& entries, const PlanOptions& options,
                      Problems& problems) {
  const bool appendOnly = std::ranges::any_of(entries, &ChangelogEntry::appendOnly);
  for (const auto& entry : entries) {
    if (appendOnly && !entry.appendOnly) {
      problems.error(entry.where, "",
                     "an ordinary entry cannot share a sweep with an `append-only` one");
    }
    if ((entry.appendOnly || entry.noEvals) && (options.allEvals || options.evalsOnly)) {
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
    for (const auto& problem : error.problems()) {
      problems.error(entry.where, entry.where.file ? "config-keys" : "", problem.message);
    }
    return {};
  }
}

Rows expandAppended(const Catalog& base, const Catalog& head, Selection selection, Rules rules) {
  Rows after = expand(head, selection, rules);
  if (selection.keys) {
    for (const Recipe*& recipe : *selection.keys) recipe = base.find(recipe->key);
  }
  return addedPoints(expand(base, selection, rules), std::move(after));
}

/// `names` lists the keys in order; `name=JSON` has a default. Unlisted keys follow, and nulls are
/// left out.
Json inSchemaOrder(const Json& value, std::string_view names) {
  Json ordered = Json::object();
  for (const auto& item : words(names)) {
    const std::string name = item.substr(0, item.find('='));
    if (value.contains(name)) {
      ordered[name] = value[name];
    } else if (name != item) {
      ordered[name] = Json::parse(item.substr(name.size() + 1));
    }
  }
  ordered.update(value);
  Json present = Json::object();
  for (const auto& [key, member] : ordered.items()) {
    if (!member.is_null()) present[key] = member;
  }
  return present;
}

Json printRow(const Json& row, Rules rules) {
  const auto later = [rules](const char* names) {
    return std::string(rules == Rules::Latest ? names : " ");
  };
  const std::string start = "model model-prefix precision framework ";
  const std::string shape = " tp pp dcp-size pcp-size ep dp-attn ";
  const std::string multi =
      "image " + start + "spec-decoding runner srt-recipe eval-srt-recipe node-count ";
  const std::string offload =
      " conc kv-offloading kv-offload-backend router kv-p2p-transfer total-cpu-dram-gb ";
  std::string names;
  if (isAgentic(row)) {
    names = isMultinode(row)
                ? multi + later("power=false") + " prefill decode" + offload +
                      later("decode-cpu-dram-gb=0")
                : "image srt-recipe " + start + "runner" + shape + "spec-decoding" + offload;
    names += " duration exp-name disagg scenario-type run-eval eval-only eval-conc";
  } else {
    names = isMultinode(row)
                ? multi + "isl osl " + later("require-power=false power=false") + " prefill decode"
                : "image srt-recipe " + start + "spec-decoding runner isl osl" + shape;
    names += std::string(" conc max-model-len exp-name disagg run-eval eval-only=false eval-conc") +
             (isMultinode(row) ? " eval-all-concs=false" : "");
  }
  Json printed = inSchemaOrder(
      row, names + " eval-framework eval-suite router kv-p2p-transfer recipe-fingerprint");
  for (const auto* role : {"prefill", "decode"}) {
    if (!printed.contains(role)) continue;
    printed[role] =
        inSchemaOrder(row[role], "num-worker tp pp dcp-size pcp-size " + later("dwdp-size=1") +
                                     " ep dp-attn hardware additional-settings=[]");
  }
  for (const auto* component : {"router", "kv-offload-backend"}) {
    if (printed.contains(component)) {
      printed[component] = inSchemaOrder(row[component], "name version");
    }
  }
  return printed;
}

Json printEntry(const ChangelogEntry& entry, Rules rules) {
  Json printed{{"config-keys", entry.keys},
               {"description", entry.description},
               {"pr-link", entry.prLink},
               {"evals-only", entry.evalsOnly},
               {"all-evals", entry.allEvals}};
  if (rules == Rules::Latest || entry.noEvals) printed["no-evals"] = entry.noEvals;
  printed["append-only"] = entry.appendOnly;
  if (entry.retired) printed["retired"] = true;
  if (entry.evalMinPrefillEp > 0) printed["eval-min-prefill-ep"] = entry.evalMinPrefillEp;
  if (!entry.scenarios.empty()) printed["scenario-type"] = entry.scenarios;
  return printed;
}

}  // namespace

std::vector<ChangelogEntry> changelogEntries(const Tree& base, const Tree& head,
                                             const std::string& file, int64_t pullRequest) {
  const auto pathIn = [&](const Tree& tree) {
    return file.empty() ? Catalog::findRoot(tree) + "perf-changelog.yaml" : file;
  };
  const auto after = head.read(pathIn(head));
  if (!after) throw InputError("the revision has no " + pathIn(head));
  auto entries =
      appendedEntries(base.read(pathIn(base)).value_or(""), *after, pathIn(head), pullRequest);
  if (entries.empty()) {
    throw InputError(pathIn(head) +
                     " has no new entry since the base, so there is nothing to sweep");
  }
  return entries;
}

Plan planEntries(const Catalog& head, const std::function<std::shared_ptr<const Catalog>()>& base,
                 std::vector<ChangelogEntry> entries, const PlanOptions& options) {
  std::erase_if(entries, [](const auto& entry) { return entry.retired; });
  // An entry that wants all evals must claim its keys before one that wants the usual subset.
  std::ranges::stable_partition(entries, &ChangelogEntry::allEvals);
  Problems problems;
  checkCombination(entries, options, problems);
  std::vector<std::vector<const Recipe*>> recipes;
  std::map<std::string, std::set<std::string>> appended;
  for (const auto& entry : entries) {
    for (const Recipe* recipe : recipes.emplace_back(recipesOf(head, entry, problems))) {
      for (const auto& name : entry.appendOnly ? scenariosOf(entry) : Strings{}) {
        appended[recipe->key].insert(name);
      }
    }
  }
  problems.throwIfErrors();
  const auto before = appended.empty() ? nullptr : base();
  if (before) checkAppendOnlyScope(*before, head, appended);

  Plan plan;
  Unplanned throughput;
  Unplanned evals;
  for (size_t i = 0; i < entries.size(); ++i) {
    const ChangelogEntry& entry = entries[i];
    if (!options.evalsOnly && !entry.evalsOnly && !entry.allEvals) {
      for (const auto& selection : throughput.take(recipes[i], entry, options)) {
        std::ranges::move(before ? expandAppended(*before, head, selection, options.rules)
                                 : expand(head, selection, options.rules),
                          std::back_inserter(plan.throughput));
      }
    }
    if (entry.appendOnly || entry.noEvals || options.noEvals) continue;
    for (const auto& selection : evals.take(recipes[i], entry, options)) {
      for (auto& row :
           selectEvals(expand(head, selection, options.rules),
                       options.allEvals || entry.allEvals ? EvalMode::All : EvalMode::Only,
                       options.rules)) {
        if (!row.recipe->multinode ||
            integerOf(row.fields["prefill"], "ep") >= entry.evalMinPrefillEp) {
          plan.evals.push_back(std::move(row));
        }
      }
    }
  }
  if (options.rules == Rules::Latest) {
    unmarkCollidingEvals(plan.evals);
    std::erase_if(plan.evals, [](const Row& row) { return !isTrue(row.fields, "run-eval"); });
  }
  if (options.trim) plan.throughput = trimToLowest(std::move(plan.throughput), options.rules);
  for (auto& row : plan.throughput) {
    collectProblems(problems, [&] {
      row.fields["recipe-fingerprint"] = recipeFingerprint(head, row, options.rules);
    });
  }
  problems.throwIfErrors();
  return plan;
}

std::string planBucket(const Json& row) {
  if (isEval(row)) {
    return std::string(isMultinode(row) ? "multinode_" : "") +
           (isAgentic(row) ? "agentic_evals" : "evals");
  }
  return std::string(isMultinode(row) ? "multi_node/" : "single_node/") +
         (isAgentic(row) ? "agentic" : lengthsName(integerOf(row, "isl"), integerOf(row, "osl")));
}

Json printPlan(const Plan& plan, const std::vector<ChangelogEntry>& entries,
               const std::string& baseRef, const std::string& headRef, Rules rules) {
  Json printed{{"single_node", Json::object()}, {"multi_node", Json::object()}};
  for (const auto* bucket :
       {"evals", "agentic_evals", "multinode_evals", "multinode_agentic_evals"}) {
    printed[bucket] = Json::array();
  }
  printed["changelog_metadata"] = {
      {"base_ref", baseRef}, {"head_ref", headRef}, {"entries", Json::array()}};
  for (const Rows* rows : {&plan.throughput, &plan.evals}) {
    for (const auto& row : *rows) {
      printed[Json::json_pointer("/" + planBucket(row.fields))].push_back(
          printRow(row.fields, rules));
    }
  }
  for (const auto& entry : entries) {
    printed["changelog_metadata"]["entries"].push_back(printEntry(entry, rules));
  }
  return printed;
}

}  // namespace sweepd
