#include "recipes/review/review.hpp"

#include <unordered_map>

#include "recipes/base/format.hpp"
#include "recipes/changelog/priority.hpp"
#include "recipes/identity/identity.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/srt/reference.hpp"
#include "recipes/srt/variant.hpp"

namespace sweepd {
namespace {

/// False when the file is missing.
bool checkFileExists(const Catalog& catalog, const MatrixRow& entry,
                     const std::optional<RecipeReference>& reference, Problems& problems) {
  if (!reference || reference->path.empty() || catalog.document(reference->path, problems)) {
    return true;
  }
  const std::string missing =
      fmt::format("the recipe file {} is not in the repository; add it", reference->path);
  if (entry.recipe->fragments) {
    problems.error(entry.deployment->where, entry.recipe->key, missing);
  } else {
    problems.warn(entry.deployment->where, entry.recipe->key,
                  missing + ", unless the launcher fetches it");
  }
  return false;
}

void reviewMatch(const Catalog& catalog, const Launch& launch, Problems& problems) {
  Strings known = knownRowFields();
  append(known, {"key", "multinode"});
  append(known, catalog.extraFields());
  for (const auto& [name, patterns] : launch.match) {
    if (contains(known, name.substr(0, name.find('.')))) continue;
    const std::string hint = suggestion(name, known);
    // After a typo, the launch's points would fall through to another launch.
    const bool isTypo = !hint.empty();
    problems.add(
        {.fatal = isTypo,
         .where = launch.where,
         .key = launch.name,
         .message = fmt::format("`match` names `{}`, which is no field of a row{}", name, hint)});
  }
}

void reviewInputs(const Catalog& catalog, const Launch& launch, Problems& problems) {
  if (!launch.inputs || launch.presetInputs || catalog.tree().files().empty()) return;
  for (const auto& pattern : *launch.inputs) {
    if (namesAnyFile(catalog, pattern)) continue;
    problems.warn(
        launch.where, launch.name,
        fmt::format(
            "the input `{}` names no file, so reuse cannot see it change; correct or remove it",
            pattern));
  }
}

Matrix expandEachRecipe(const Catalog& catalog, Rules rules, Problems& problems) {
  const Runners& runners = catalog.runners();
  Matrix all;
  for (const auto& recipe : catalog.recipes()) {
    if (!runners.labels.empty() && !runners.labels.contains(recipe.runner)) {
      problems.warn(recipe.where, recipe.key, runners.describeUnknownLabel(recipe.runner));
    }
    if (all.size() > kMaxRows) continue;
    collectProblems(problems, [&] {
      std::ranges::move(expand(catalog, {.keys = std::vector{&recipe}}, rules),
                        std::back_inserter(all));
    });
  }
  return all;
}

using FirstRecipeOfPoint = std::unordered_map<std::string, const Recipe*>;

void warnOfRepeats(const MatrixRow& entry, FirstRecipeOfPoint& seen, Problems& problems) {
  const std::string topology = entry.row.topologyKey();
  for (const int64_t conc : entry.row.concurrencies()) {
    const auto [first, isNew] = seen.try_emplace(topology + std::to_string(conc), entry.recipe);
    if (isNew) continue;
    problems.warn(entry.deployment->where, entry.recipe->key,
                  fmt::format("repeated point: {} at concurrency {} is already in `{}`; it runs "
                              "once, so remove the repeat",
                              entry.row.describeTopology(), conc, first->second->key));
  }
}

}  // namespace

void reviewRecipeFiles(const Catalog& catalog, const MatrixRow& entry, Rules rules,
                       Problems& problems) {
  checkFileExists(catalog, entry, RecipeReference::parse(entry.row.text("eval-srt-recipe")),
                  problems);
  if (!checkFileExists(catalog, entry, recipeReference(entry.row), problems)) return;
  if (const auto reference = RecipeReference::parse(entry.row.text("srt-recipe"))) {
    collectProblems(problems, [&] { boundVariant(catalog, entry, *reference, rules, problems); });
  }
}

void reviewLaunch(const Catalog& catalog, const Launch& launch, Problems& problems) {
  reviewMatch(catalog, launch, problems);
  reviewInputs(catalog, launch, problems);
}

Matrix reviewCatalog(const Catalog& catalog, Rules rules, Problems& problems) {
  Matrix all = expandEachRecipe(catalog, rules, problems);
  FirstRecipeOfPoint seen;
  for (const auto& entry : all) {
    reviewRecipeFiles(catalog, entry, rules, problems);
    warnOfRepeats(entry, seen, problems);
  }

  std::set<std::string> prefixes;
  for (const auto& recipe : catalog.recipes()) prefixes.insert(recipe.modelPrefix);
  checkKeyPrefixes(catalog, {prefixes.begin(), prefixes.end()}, rules, problems);
  // Reading the policy reports its problems.
  const PriorityPolicy policy(catalog, problems);
  return all;
}

}  // namespace sweepd
