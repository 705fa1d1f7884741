#include "recipes/changelog/append_only.hpp"

namespace sweepd {
namespace {

std::string curveOf(const Json& row) { return canonical(row, {"conc", "exp-name"}); }

/// Rows that the published chart draws as one line.
std::string seriesOf(const Json& row) {
  Json key = Json::array({isTrue(row, "disagg"), field(row, "kv-offloading") == "dram",
                          isAgentic(row) ? Json() : row["spec-decoding"],
                          dig(row, {"prefill", "hardware"}), dig(row, {"decode", "hardware"})});
  for (const auto* name :
       {"model", "model-prefix", "precision", "framework", "runner", "isl", "osl"}) {
    key.push_back(field(row, name));
  }
  return dump(key);
}

void checkRecipeScope(const Recipe& before, const Recipe& after,
                      const std::set<std::string>& scenarios, Problems& problems) {
  const Json was = yaml::toJson(*before.source);
  const Json is = yaml::toJson(*after.source);
  const bool sameEntry = canonical(was, {"scenarios"}) == canonical(is, {"scenarios"});
  for (const std::string name : {"fixed-seq-len", "agentic-coding", "video-generation"}) {
    const Json& old = dig(was, {"scenarios", name});
    const Json& now = dig(is, {"scenarios", name});
    if (old.is_null() != now.is_null()) {
      problems.error(after.where, after.key,
                     "append-only cannot add or remove the scenario `" + name + "`");
    } else if (!old.is_null() && !scenarios.contains(name) &&
               (!sameEntry || canonical(old) != canonical(now))) {
      problems.error(after.where, after.key,
                     "append-only changes `" + name + "` of this key, which no entry selects");
    }
  }
}

}  // namespace

void checkAppendOnlyScope(const Catalog& base, const Catalog& head,
                          const std::map<std::string, std::set<std::string>>& selected) {
  Problems problems;
  for (const auto& recipe : base.recipes()) {
    if (head.find(recipe.key) == nullptr) {
      problems.error({}, recipe.key, "append-only cannot remove a key");
    }
  }
  for (const auto& recipe : head.recipes()) {
    const Recipe* before = base.find(recipe.key);
    const auto scenarios = selected.find(recipe.key);
    if (before == nullptr) {
      problems.error(recipe.where, recipe.key,
                     "append-only cannot add a key; use an ordinary entry");
    } else {
      checkRecipeScope(*before, recipe,
                       scenarios == selected.end() ? std::set<std::string>{} : scenarios->second,
                       problems);
    }
  }
  problems.throwIfErrors();
}

Rows addedPoints(const Rows& before, Rows after) {
  std::set<std::pair<std::string, int64_t>> known;
  std::set<std::pair<std::string, int64_t>> kept;
  std::map<std::string, std::set<std::string>> images;
  for (const auto& row : after) {
    for (const int64_t conc : concurrencies(row.fields)) kept.emplace(curveOf(row.fields), conc);
  }
  Problems problems;
  for (const auto& row : before) {
    images[seriesOf(row.fields)].insert(row.recipe->image);
    for (const int64_t conc : concurrencies(row.fields)) {
      if (kept.contains(*known.emplace(curveOf(row.fields), conc).first)) continue;
      problems.error({}, row.recipe->key,
                     "append-only cannot remove or alter a point (its image included), but " +
                         describeTopology(row.fields) + " at concurrency " + std::to_string(conc) +
                         " is gone");
    }
  }
  Rows added;
  for (auto& row : after) {
    auto concs = concurrencies(row.fields);
    const std::string curve = curveOf(row.fields);
    std::erase_if(concs, [&](int64_t conc) { return !known.emplace(curve, conc).second; });
    if (concs.empty()) continue;
    if (images[seriesOf(row.fields)] != std::set{row.recipe->image}) {
      problems.error(row.deployment->where, row.recipe->key,
                     "append-only points must extend an existing curve with its one image");
    }
    if (row.recipe->multinode) row.fields["conc"] = concs;
    added.push_back(std::move(row));
  }
  if (added.empty() && problems.errors() == 0) {
    problems.error("the append-only entry adds no point");
  }
  problems.throwIfErrors();
  return added;
}

}  // namespace sweepd
