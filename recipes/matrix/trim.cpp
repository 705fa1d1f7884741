#include "recipes/matrix/trim.hpp"

#include <unordered_map>

namespace sweepd {
namespace {

void shrinkToLowest(Row& row) {
  const int64_t lowest = row.lowestConcurrency();
  if (row.isVideo()) row.set("conc-list", Json::array({lowest}));
  if (!row.isMultinode()) return;
  row.set("conc", Json::array({lowest}));
  if (row.json().contains("eval-conc")) row.set("eval-conc", lowest);
}

/// An eval-only row groups only with others of its suite.
std::string groupOf(const Row& row) {
  if (!row.isEval()) return row.topologyKey();
  return row.topologyKey() + dump({row.text("eval-framework"), row.text("eval-suite")});
}

void takeOverEval(Row& kept, const Row& marked, Rules rules) {
  kept.set("run-eval", true);
  if (kept.isMultinode()) kept.set("eval-conc", kept.lowestConcurrency());
  if (isTrue(marked.json(), "eval-all-concs")) kept.set("eval-all-concs", true);
  if (rules != Rules::November2026 || kept.json().contains("eval-framework")) return;
  for (const auto* key : {"eval-framework", "eval-suite"}) kept.set(key, marked.text(key));
}

}  // namespace

Matrix trimToLowest(Matrix matrix, Rules rules) {
  std::unordered_map<std::string, std::vector<size_t>> groups;
  std::set<size_t> keptPlaces;
  for (size_t i = 0; i < matrix.size(); ++i) {
    Row& row = matrix[i].row;
    shrinkToLowest(row);
    const bool standsAlone = row.isVideo() || (row.isMultinode() && rules == Rules::August2026);
    if (standsAlone) {
      keptPlaces.insert(i);
    } else {
      groups[groupOf(row)].push_back(i);
    }
  }

  for (const auto& [group, places] : groups) {
    const size_t lowest =
        std::ranges::min(places, {}, [&](size_t i) { return matrix[i].row.lowestConcurrency(); });
    keptPlaces.insert(lowest);
    for (const size_t i : places) {
      if (matrix[i].row.isMarkedForEval()) takeOverEval(matrix[lowest].row, matrix[i].row, rules);
    }
  }

  Matrix kept;
  for (const size_t i : keptPlaces) kept.push_back(std::move(matrix[i]));
  return kept;
}

}  // namespace sweepd
