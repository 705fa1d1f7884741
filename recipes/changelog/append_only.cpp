#include "recipes/changelog/append_only.hpp"

#include "recipes/base/format.hpp"

namespace sweepd {
namespace {

/// Curves, each with a concurrency.
using CurvePoints = std::set<std::pair<std::string, int64_t>>;

std::string curveOf(const Row& row) { return canonical(row.json(), {"conc", "exp-name"}); }

CurvePoints curvePointsOf(const Matrix& matrix) {
  CurvePoints points;
  for (const auto& entry : matrix) {
    const std::string curve = curveOf(entry.row);
    for (const int64_t conc : entry.row.concurrencies()) points.emplace(curve, conc);
  }
  return points;
}

/// Equal for rows that the published chart draws as one line.
std::string seriesOf(const Row& row) {
  Json key = Json::array({row.isDisaggregated(), row.offloadsKvToDram()});
  if (!row.isAgentic()) key.push_back(row.specDecoding());
  for (const WorkerRole role : kPrefillAndDecode) key.push_back(field(row.block(role), "hardware"));
  for (const auto* name :
       {"model", "model-prefix", "precision", "framework", "runner", "isl", "osl"}) {
    key.push_back(row.text(name));
  }
  return dump(key);
}

void checkRecipeScope(const Recipe& before, const Recipe& after, const ScenariosByKey& selected,
                      Problems& problems) {
  const Json oldEntry = yaml::toJson(*before.source);
  const Json newEntry = yaml::toJson(*after.source);
  const bool sharedKeysChanged =
      canonical(oldEntry, {"scenarios"}) != canonical(newEntry, {"scenarios"});
  const auto scenarios = selected.find(after.key);
  for (const Scenario scenario : allValues<Scenario>()) {
    const Json& oldBlocks = dig(oldEntry, {"scenarios", nameOf(scenario)});
    const Json& newBlocks = dig(newEntry, {"scenarios", nameOf(scenario)});
    if (oldBlocks.is_null() != newBlocks.is_null()) {
      problems.error(after.where, after.key,
                     fmt::format("append-only cannot add or remove the scenario `{}`", scenario));
      continue;
    }
    const bool isSelected = scenarios != selected.end() && scenarios->second.contains(scenario);
    if (oldBlocks.is_null() || isSelected) continue;
    if (sharedKeysChanged || canonical(oldBlocks) != canonical(newBlocks)) {
      problems.error(
          after.where, after.key,
          fmt::format("append-only changes `{}` of this key, which no entry selects", scenario));
    }
  }
}

bool isBrokenIn(const Catalog& catalog, const std::string& key) {
  return std::ranges::count(catalog.brokenEntries(), key, &BrokenEntry::key) > 0;
}

void checkNothingRemoved(const Matrix& before, const Matrix& after, Problems& problems) {
  const CurvePoints kept = curvePointsOf(after);
  for (const auto& entry : before) {
    for (const int64_t conc : entry.row.concurrencies()) {
      if (kept.contains({curveOf(entry.row), conc})) continue;
      problems.error({}, entry.recipe->key,
                     fmt::format("append-only cannot remove or alter a point (its image included), "
                                 "but {} at concurrency {} is gone",
                                 entry.row.describeTopology(), conc));
    }
  }
}

}  // namespace

void checkAppendOnlyScope(const Catalog& base, const Catalog& head,
                          const ScenariosByKey& selected) {
  Problems problems;
  for (const auto& recipe : base.recipes()) {
    if (head.find(recipe.key) == nullptr && !isBrokenIn(head, recipe.key)) {
      problems.error({}, recipe.key, "append-only cannot remove a key");
    }
  }
  for (const auto& recipe : head.recipes()) {
    if (const Recipe* before = base.find(recipe.key)) {
      checkRecipeScope(*before, recipe, selected, problems);
    } else if (!isBrokenIn(base, recipe.key) || selected.contains(recipe.key)) {
      problems.error(recipe.where, recipe.key,
                     "append-only cannot add a key; use an ordinary entry");
    }
  }
  problems.throwIfErrors();
}

Matrix addedPoints(const Matrix& before, Matrix after) {
  Problems problems;
  checkNothingRemoved(before, after, problems);
  std::map<std::string, std::set<std::string>> imagesOfSeries;
  for (const auto& entry : before) imagesOfSeries[seriesOf(entry.row)].insert(entry.recipe->image);

  CurvePoints known = curvePointsOf(before);
  Matrix added;
  for (auto& entry : after) {
    const std::string curve = curveOf(entry.row);
    auto concurrencies = entry.row.concurrencies();
    std::erase_if(concurrencies, [&](int64_t conc) { return !known.emplace(curve, conc).second; });
    if (concurrencies.empty()) continue;
    if (imagesOfSeries[seriesOf(entry.row)] != std::set{entry.recipe->image}) {
      problems.error(entry.deployment->where, entry.recipe->key,
                     "append-only points must extend an existing curve with its one image");
    }
    if (entry.row.isMultinode()) entry.row.set("conc", concurrencies);
    added.push_back(std::move(entry));
  }

  if (added.empty() && problems.errors() == 0) {
    problems.error("the append-only entry adds no point");
  }
  problems.throwIfErrors();
  return added;
}

}  // namespace sweepd
