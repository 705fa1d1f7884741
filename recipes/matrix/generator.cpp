#include "recipes/matrix/generator.hpp"

#include "recipes/base/format.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/srt/variant.hpp"

namespace sweepd {
namespace {

void requireConcurrencies(const Matrix& matrix, const std::vector<int64_t>& wanted) {
  std::set missing(wanted.begin(), wanted.end());
  for (const auto& entry : matrix) {
    for (const int64_t conc : entry.row.concurrencies()) missing.erase(conc);
  }
  if (missing.empty()) return;
  throw InputError(fmt::format("no selected row has `--conc {}`", fmt::join(missing, " ")));
}

void keepExperiments(Matrix& matrix, const Strings& names) {
  const auto nameOfRow = [](const MatrixRow& entry) { return entry.row.text("exp-name"); };
  Problems problems;
  for (const auto& name : names) {
    const auto rows = std::ranges::count(matrix, name, nameOfRow);
    if (std::ranges::count(names, name) > 1) problems.error("--exp-names repeats `" + name + "`");
    if (rows != 1) {
      problems.error(fmt::format("--exp-names: `{}` names {} rows, and must name one", name, rows));
    }
  }
  problems.throwIfErrors();
  std::erase_if(matrix, [&](const MatrixRow& entry) { return !contains(names, nameOfRow(entry)); });
}

}  // namespace

void digestRecipes(const Catalog& catalog, Matrix& matrix, Rules rules, Problems& problems) {
  for (auto& entry : matrix) {
    if (entry.row.isVideo()) continue;
    collectProblems(problems, [&] {
      RecipeDigests digests = digestRecipe(catalog, entry, rules);
      entry.row.set("recipe-fingerprint", digests.fingerprint);
      entry.engineEnvironment = std::move(digests.engineEnvironment);
    });
  }
}

Matrix generate(const Catalog& catalog, const Selection& selection, const GeneratorOptions& options,
                Problems& warnings) {
  const Rules rules = options.rules;
  Matrix matrix = expand(catalog, selection, rules);
  checkKeyPrefixes(catalog, selection.keyPrefixes, rules, warnings);
  if (rules == Rules::November2026) requireConcurrencies(matrix, selection.conc);
  if (!options.experimentNames.empty()) keepExperiments(matrix, options.experimentNames);
  if (rules == Rules::November2026) {
    Problems unbound;
    digestRecipes(catalog, matrix, rules, unbound);
    for (const auto& problem : unbound.all()) {
      warnings.warn(problem.where, problem.key, "no fingerprint: " + problem.message);
    }
  }
  return selectEvals(std::move(matrix), options.evals, rules, options.concurrencies);
}

}  // namespace sweepd
