#include "recipes/review/review.hpp"

#include "recipes/changelog/labels.hpp"
#include "recipes/identity/identity.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/srt/srt.hpp"

namespace sweepd {

void reviewRecipeFiles(const Catalog& catalog, const Row& row, Problems& problems) {
  const auto isThere = [&](const std::string& reference) {
    const std::string path = reference.substr(0, reference.find(':'));
    if (path.empty() || catalog.document(path, problems)) return true;
    const std::string missing = "the recipe file " + path + " is not in the repository; add it";
    row.recipe->fragments ? problems.error(row.deployment->where, row.recipe->key, missing)
                          : problems.warn(row.deployment->where, row.recipe->key,
                                          missing + ", unless the launcher fetches it");
    return false;
  };
  isThere(textOf(row.fields, "eval-srt-recipe"));
  if (isThere(recipeReference(row.fields)) && row.fields.contains("srt-recipe")) {
    collectProblems(problems, [&] { fittingVariant(catalog, row, problems); });
  }
}

void reviewLaunch(const Catalog& catalog, const Launch& launch, Problems& problems) {
  Strings known = words(
      "key multinode image model model-prefix precision framework runner scenario-type isl osl "
      "conc tp pp ep dp-attn "
      "dcp-size pcp-size spec-decoding disagg prefill decode router kv-p2p-transfer kv-offloading "
      "kv-offload-backend "
      "total-cpu-dram-gb decode-cpu-dram-gb duration max-model-len exp-name run-eval eval-only "
      "eval-conc "
      "eval-all-concs eval-framework eval-suite srt-recipe eval-srt-recipe node-count power "
      "cpu-power require-power");
  known.insert(known.end(), catalog.extraFields().begin(), catalog.extraFields().end());
  for (const auto& [name, patterns] : launch.match) {
    if (contains(known, name.substr(0, name.find('.')))) continue;
    const std::string hint = suggestion(name, known);
    const std::string message = "`match` names `" + name + "`, which is no field of a row" + hint;
    // Its points would fall through to another launch.
    hint.empty() ? problems.warn(launch.where, launch.name, message)
                 : problems.error(launch.where, launch.name, message);
  }
  if (!launch.inputs || launch.presetInputs || catalog.tree().files().empty()) return;
  for (const auto& pattern : *launch.inputs) {
    if (!namesAnyFile(catalog, pattern)) {
      problems.warn(launch.where, launch.name,
                    "the input `" + pattern +
                        "` names no file, so reuse cannot see it change; correct or remove it");
    }
  }
}

Rows reviewCatalog(const Catalog& catalog, Rules rules, Problems& problems) {
  Rows all;
  std::unordered_map<std::string, const Recipe*> firstSeen;
  std::set<std::string> prefixes;
  Strings labels;
  for (const auto& [label, names] : catalog.runners().labels) labels.push_back(label);
  for (const auto& recipe : catalog.recipes()) {
    prefixes.insert(recipe.modelPrefix);
    if (!labels.empty() && !contains(labels, recipe.runner)) {
      problems.warn(
          recipe.where, recipe.key,
          "runners.yaml has no label `" + recipe.runner + "`" + suggestion(recipe.runner, labels));
    }
    if (all.size() > kMaxRows) continue;
    collectProblems(problems, [&] {
      std::ranges::move(expand(catalog, {.keys = std::vector{&recipe}}, rules),
                        std::back_inserter(all));
    });
  }
  for (const auto& row : all) {
    reviewRecipeFiles(catalog, row, problems);
    const std::string topology = topologyKey(row.fields);
    for (const int64_t conc : concurrencies(row.fields)) {
      const auto [first, isNew] =
          firstSeen.try_emplace(topology + std::to_string(conc), row.recipe);
      if (isNew) continue;
      problems.warn(row.deployment->where, row.recipe->key,
                    "repeated point: " + describeTopology(row.fields) + " at concurrency " +
                        std::to_string(conc) + " is already in `" + first->second->key +
                        "`; it runs once, so remove the repeat");
    }
  }
  checkKeyPrefixes(catalog, {prefixes.begin(), prefixes.end()}, problems);
  const PriorityPolicy checked(catalog, problems);
  return all;
}

}  // namespace sweepd
