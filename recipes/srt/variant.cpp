#include "recipes/srt/variant.hpp"

#include "recipes/base/format.hpp"
#include "recipes/hash/sha256.hpp"
#include "recipes/srt/fit.hpp"
#include "recipes/srt/fragment.hpp"

namespace sweepd {
namespace {

constexpr std::string_view kFabricPrefix = "@fabric.";

Json overSharedBlocks(const Catalog& catalog, const MatrixRow& entry, Json fragment,
                      Problems& problems) {
  Json shared = Json::object();
  for (const auto& path : sharedBlockFiles(entry)) {
    if (const auto block = catalog.document(path, problems)) {
      shared = mergeRecipes(*block, shared, NullMeans::Value);
    }
  }
  Json& recipe = isBundle(fragment) ? fragment["base"] : fragment;
  recipe = mergeRecipes(shared, recipe, NullMeans::Value);
  return fragment;
}

void checkFabric(const Runners& runners, const std::string& label, const Json& recipe) {
  for (const auto& name : fabricNamesIn(recipe)) {
    for (const auto& cluster : runners.clustersOf(label)) {
      if (runners.fabricOf(cluster).contains(name)) continue;
      throw InputError(
          fmt::format("it uses `{0}{1}`, and runners.yaml gives `{2}` no `srt-slurm.fabric.{1}`",
                      kFabricPrefix, name, cluster));
    }
  }
}

std::string engineEnvironmentOf(const Json& recipe) {
  const auto orEmpty = [](const Json& env) { return env.is_null() ? Json::object() : env; };
  Json all{{"", orEmpty(field(recipe, "environment"))}};
  for (const auto& [name, role] : field(recipe, "roles").items()) {
    all[name] = orEmpty(field(role, "env"));
  }
  return canonical(all);
}

}  // namespace

std::optional<Variant> boundVariant(const Catalog& catalog, const MatrixRow& entry,
                                    const RecipeReference& reference, Rules rules,
                                    Problems& problems) {
  const bool isFragment = entry.recipe->fragments;
  return blamingRow(entry, reference, [&]() -> std::optional<Variant> {
    const auto file = catalog.document(reference.path, problems);
    if (!file && isFragment) throw InputError("the file is not in the repository");
    if (!file) return std::nullopt;
    if (!isFragment) {
      return onlyFittingVariant(selectVariants(*file, reference.selector, ZipNulls::OfBaseStay),
                                entry.row, rules);
    }

    checkFragment(*file, entry, rules);
    auto variants = selectVariants(overSharedBlocks(catalog, entry, *file, problems),
                                   reference.selector, ZipNulls::AllGo);
    if (entry.recipe->statesGpus) {
      for (auto& variant : variants) {
        variant.recipe = withWorkersOfRow(std::move(variant.recipe), entry.row);
      }
    }
    Variant variant = onlyFittingVariant(std::move(variants), entry.row, rules);
    variant.recipe = withValuesOfRow(std::move(variant.recipe), entry, rules);
    return variant;
  });
}

void checkReferences(const Catalog& catalog, const MatrixRow& entry, Rules rules) {
  if (rules != Rules::November2026 || !entry.recipe->fragments) return;
  for (const auto* key : {"srt-recipe", "eval-srt-recipe"}) {
    const auto reference = RecipeReference::parse(entry.row.text(key));
    if (!reference) continue;
    Problems problems;
    const auto file = catalog.document(reference->path, problems);
    problems.throwIfErrors();
    blamingRow(entry, reference, [&] {
      if (!file) throw InputError("the file is not in the repository");
      for (const auto& variant : selectVariants(*file, reference->selector, ZipNulls::AllGo)) {
        checkFabric(catalog.runners(), entry.recipe->runner, variant.recipe);
      }
    });
  }
}

std::set<std::string> fabricNamesIn(const Json& recipe) {
  std::set<std::string> names;
  if (recipe.is_structured()) {
    for (const auto& value : recipe) names.merge(fabricNamesIn(value));
    return names;
  }
  const std::string text = textOf(recipe);
  if (!mentions(text, kFabricPrefix)) return names;
  const bool isWhole =
      text.starts_with(kFabricPrefix) && isPlainName(text.substr(kFabricPrefix.size()));
  if (!isWhole) throw InputError("`" + text + "` must be a whole value of the form `@fabric.NAME`");
  return {text.substr(kFabricPrefix.size())};
}

RecipeDigests digestRecipe(const Catalog& catalog, const MatrixRow& entry, Rules rules) {
  const std::string row = canonical(entry.row.json(), {"conc", "exp-name", "recipe-fingerprint"});
  const auto reference = RecipeReference::parse(entry.row.text("srt-recipe"));
  if (rules == Rules::August2026 || !entry.recipe->fragments || !reference) return {sha256(row)};

  Problems problems;
  Json recipe =
      boundVariant(catalog, entry, *reference, rules, problems).value_or(Variant{}).recipe;
  problems.throwIfErrors();
  recipe.erase("name");
  recipe["benchmark"].erase("concurrencies");
  for (const auto* name : {"CONC", "CONC_LIST"}) recipe["benchmark"]["env"].erase(name);
  if (dig(recipe, {"telemetry", "dcgm_exporter"}).is_object()) {
    recipe["telemetry"]["dcgm_exporter"].erase("port");
  }
  return {.fingerprint = sha256(R"({"recipe":[)" + canonical(recipe) + R"(],"row":)" + row + "}"),
          .engineEnvironment = rules == Rules::November2026 ? engineEnvironmentOf(recipe) : ""};
}

}  // namespace sweepd
