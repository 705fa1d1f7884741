#include "recipes/matrix/selection.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

template <class Value>
bool admits(const std::vector<Value>& filter, const Value& value) {
  return filter.empty() || contains(filter, value);
}

/// Only these rows obey `--max-tp` and `--max-ep`.
bool isFixedLengthOnOneNode(const Recipe& recipe, const Deployment& deployment) {
  return deployment.scenario == Scenario::FixedLength && !recipe.multinode;
}

/// From its start, each a multiple of the one before, up to and including its end.
std::vector<int64_t> stepThrough(ConcurrencyRange range, int64_t factor) {
  std::vector<int64_t> values{range.start};
  while (values.back() < range.end) {
    const bool wouldPassEnd = values.back() > range.end / factor;
    values.push_back(wouldPassEnd ? range.end : values.back() * factor);
  }
  return values;
}

bool hasKeyPrefix(const Recipe& recipe, const std::string& prefix, Rules rules) {
  return recipe.key.starts_with(rules == Rules::November2026 ? prefix + "-" : prefix);
}

/// Each filter is judged against all entries, whatever the other filters leave.
void checkFiltersMatch(const Catalog& catalog, const Selection& selection, Problems& problems) {
  const auto check = [&](const char* flag, const Strings& values, const auto& matches) {
    for (const auto& value : values) {
      const bool isKnown = std::ranges::any_of(
          catalog.recipes(), [&](const Recipe& recipe) { return matches(recipe, value); });
      if (!isKnown) problems.error(fmt::format("no entry matches `{} {}`", flag, value));
    }
  };
  check("--model-prefix", selection.keyPrefixes, [](const Recipe& recipe, const auto& prefix) {
    return hasKeyPrefix(recipe, prefix, Rules::November2026);
  });
  check("--precision", selection.precisions,
        [](const Recipe& recipe, const auto& value) { return recipe.precision == value; });
  check("--framework", selection.frameworks,
        [](const Recipe& recipe, const auto& value) { return recipe.framework == value; });
}

bool selectsRecipe(const Recipe& recipe, const Selection& selection, Rules rules) {
  const auto startsKey = [&](const std::string& prefix) {
    return hasKeyPrefix(recipe, prefix, rules);
  };
  if (!selection.keyPrefixes.empty() && std::ranges::none_of(selection.keyPrefixes, startsKey)) {
    return false;
  }
  const bool wantsOneSize = selection.singleNode != selection.multiNode;
  if (wantsOneSize && selection.multiNode != recipe.multinode) return false;
  return admits(selection.precisions, recipe.precision) &&
         admits(selection.frameworks, recipe.framework) &&
         admits(selection.runnerTypes, recipe.runner);
}

}  // namespace

void checkSelection(const Catalog& catalog, const Selection& selection, Rules rules) {
  Problems problems;
  if (rules == Rules::November2026) checkFiltersMatch(catalog, selection, problems);
  if (selection.stepSize <= 1) problems.error("--step-size must be greater than 1");
  if (selection.minConc && selection.maxConc && *selection.minConc > *selection.maxConc) {
    problems.error("--min-conc must not be above --max-conc");
  }
  for (const auto& type : selection.runnerTypes) {
    if (!catalog.runners().labels.contains(type)) {
      problems.error(catalog.runners().describeUnknownLabel(type));
    }
  }
  problems.throwIfErrors();
}

void checkKeyPrefixes(const Catalog& catalog, const Strings& prefixes, Rules rules,
                      Problems& problems) {
  if (rules == Rules::November2026) return;
  const auto& recipes = catalog.recipes();
  for (const auto& prefix : prefixes) {
    const bool namesModel =
        std::ranges::find(recipes, prefix, &Recipe::modelPrefix) != recipes.end();
    if (!namesModel) continue;
    std::set<std::string> seenModels{prefix};
    for (const auto& recipe : recipes) {
      if (!recipe.key.starts_with(prefix) || !seenModels.insert(recipe.modelPrefix).second) {
        continue;
      }
      problems.warn(recipe.where, recipe.key,
                    fmt::format("`--model-prefix {0}` matches keys, so it also catches the model "
                                "`{1}`; write `--model-prefix {0}-`",
                                prefix, recipe.modelPrefix));
    }
  }
}

std::vector<const Recipe*> selectRecipes(const Catalog& catalog, const Selection& selection,
                                         Rules rules) {
  if (selection.keys) return *selection.keys;
  std::vector<const Recipe*> recipes;
  for (const auto& recipe : catalog.recipes()) {
    if (selectsRecipe(recipe, selection, rules)) recipes.push_back(&recipe);
  }
  return recipes;
}

bool selectsDeployment(const Recipe& recipe, const Deployment& deployment,
                       const Selection& selection) {
  if (deployment.isVideo()) return contains(selection.scenarios, Scenario::Video);
  if (!admits(selection.scenarios, deployment.scenario)) return false;
  if (deployment.isAgentic()) return true;
  if (!admits(selection.lengths, lengthsName(deployment.isl, deployment.osl))) return false;
  if (recipe.multinode) return true;
  return deployment.shape.tp <= selection.maxTp.value_or(INT64_MAX) &&
         selection.maxEp.value_or(1) > 0;
}

std::vector<int64_t> selectConcurrencies(const Recipe& recipe, const Deployment& deployment,
                                         const Selection& selection) {
  if (deployment.isVideo()) {
    auto values = deployment.concList;
    std::erase_if(values, [&](int64_t conc) { return !admits(selection.conc, conc); });
    return values;
  }
  const int64_t least = selection.minConc.value_or(1);
  const int64_t most = selection.maxConc.value_or(INT64_MAX);
  const bool isFixedLength = !deployment.isAgentic();
  if (isFixedLength && (least <= 0 || most <= 0)) return {};

  const auto& range = deployment.concRange;
  const bool limitsMoveRange =
      range && isFixedLengthOnOneNode(recipe, deployment) && !selection.keys;
  if (limitsMoveRange) {
    if (range->end < least) return {};
    const int64_t start = std::min(std::max(range->start, least), most);
    return stepThrough({.start = start, .end = std::min(range->end, most)}, selection.stepSize);
  }

  auto values = range ? stepThrough(*range, selection.stepSize) : deployment.concList;
  std::erase_if(values,
                [&](int64_t conc) { return conc < least || !admits(selection.conc, conc); });
  if (values.empty()) return {};
  std::erase_if(values, [&](int64_t conc) { return conc > most; });
  if (values.empty() && isFixedLength) return {most};
  return values;
}

Strings selectRunners(const Catalog& catalog, const Recipe& recipe, const Selection& selection) {
  const std::string& filter = selection.runnerNodeFilter;
  if (filter.empty()) return {recipe.runner};

  const bool isTestConfig = selection.keys.has_value();
  Strings names;
  if (isTestConfig && mentions(recipe.runner, filter)) names.push_back(recipe.runner);
  const auto label = catalog.runners().labels.find(recipe.runner);
  if (label == catalog.runners().labels.end()) return names;
  for (const auto& name : label->second) {
    const bool isRepeat = isTestConfig && contains(names, name);
    if (mentions(name, filter) && !isRepeat) names.push_back(name);
  }
  return names;
}

int64_t selectExpertParallelism(const Recipe& recipe, const Deployment& deployment,
                                const Selection& selection) {
  if (!isFixedLengthOnOneNode(recipe, deployment)) return deployment.shape.ep;
  return std::min(deployment.shape.ep, selection.maxEp.value_or(INT64_MAX));
}

}  // namespace sweepd
