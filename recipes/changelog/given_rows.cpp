#include "recipes/changelog/given_rows.hpp"

#include "recipes/base/format.hpp"
#include "recipes/changelog/printed_rows.hpp"
#include "recipes/matrix/matrix.hpp"
#include "recipes/matrix/trim.hpp"

namespace sweepd {
namespace {

bool mayPlan(const Recipe& recipe, const Row& row) {
  return recipe.image == row.image() && recipe.model == row.model() &&
         recipe.precision == row.precision() && recipe.framework == row.framework() &&
         recipe.runner == row.runner();
}

Scenario scenarioOf(const Row& row) {
  if (row.isVideo()) return Scenario::Video;
  return row.isAgentic() ? Scenario::Agentic : Scenario::FixedLength;
}

bool hasSharedBlocks(const Catalog& catalog) {
  const std::string folder = catalog.root() + "configs/srt-recipes/";
  const auto first = catalog.tree().files().lower_bound(folder);
  return first != catalog.tree().files().end() && first->first.starts_with(folder);
}

/// A row does not say which entry it came from, so its key follows InferenceX's naming rule.
Recipe entryFor(const Catalog& catalog, const Row& row) {
  return {.key = fmt::format("{}-{}-{}-{}", row.modelPrefix(), row.precision(),
                             hardwareFamily(row.runner()), row.framework()),
          .image = row.image(),
          .model = row.model(),
          .modelPrefix = row.modelPrefix(),
          .precision = row.precision(),
          .framework = row.framework(),
          .runner = row.runner(),
          .multinode = row.isMultinode(),
          .disagg = row.isDisaggregated(),
          .fragments = !row.text("srt-recipe").empty() && hasSharedBlocks(catalog),
          .statesGpus = row.shape(WorkerRole::Aggregated).statedGpus.has_value(),
          .deployments = {Deployment{.scenario = scenarioOf(row)}}};
}

/// False when none of its concurrencies is wanted.
bool narrowTo(Row& row, const std::vector<int64_t>& wanted) {
  if (wanted.empty() || row.isVideo()) return true;
  const auto isWanted = [&](int64_t conc) { return contains(wanted, conc); };
  if (row.isEval()) return std::ranges::any_of(row.evalConcurrencies(), isWanted);
  auto concurrencies = row.concurrencies();
  std::erase_if(concurrencies, std::not_fn(isWanted));
  if (field(row.json(), "conc").is_array()) row.set("conc", concurrencies);
  return !concurrencies.empty();
}

}  // namespace

GivenRows::GivenRows(const Catalog& catalog, const Json& printed, const PlanOptions& options)
    : catalog_(catalog), options_(options) {
  if (options.allEvals) {
    throw InputError(
        "sweepd picks no evals among `rows`; have InferenceX print them with --all-evals");
  }
  for (auto& row : readPrintedRows(printed)) {
    MatrixRow entry = withEntry(std::move(row));
    // The generator marks a throughput row for an eval, and sweepd runs that as a point of its own.
    if (entry.row.isMarkedForEval() && !entry.row.isEval()) {
      MatrixRow eval = entry;
      eval.row.set("eval-only", true);
      for (const auto* key : {"require-power", "recipe-fingerprint"}) eval.row.erase(key);
      addToPlan(std::move(eval));
      entry.row.set("run-eval", false);
      for (const auto* key : {"eval-conc", "eval-framework", "eval-suite"}) entry.row.erase(key);
    }
    addToPlan(std::move(entry));
  }
  if (options.trim) plan_.throughput = trimToLowest(std::move(plan_.throughput), options.rules);
}

void GivenRows::addToPlan(MatrixRow entry) {
  const bool isEval = entry.row.isEval();
  const bool isLeftOut = isEval ? options_.noEvals : options_.evalsOnly;
  if (isLeftOut || !narrowTo(entry.row, options_.conc)) return;
  (isEval ? plan_.evals : plan_.throughput).push_back(std::move(entry));
}

const Matrix& GivenRows::rowsOfEntry(const Recipe& recipe) {
  const auto [rows, isNew] = expanded_.try_emplace(&recipe);
  Matrix& matrix = rows->second;
  // An entry that sweepd cannot expand is a reason to send rows.
  Problems ignored;
  if (isNew) {
    collectProblems(ignored, [&] {
      matrix = expand(catalog_, {.keys = std::vector{&recipe}}, options_.rules);
    });
  }
  return matrix;
}

MatrixRow GivenRows::withEntry(Row row) {
  row = withDefaultsOf(row, {});
  const std::string topology = row.topologyKey();
  for (const auto& recipe : catalog_.recipes()) {
    if (!mayPlan(recipe, row)) continue;
    for (const auto& own : rowsOfEntry(recipe)) {
      if (withDefaultsOf(own.row, {}).topologyKey() == topology) {
        return {own.recipe, own.deployment, withDefaultsOf(row, own.row)};
      }
    }
  }
  const Recipe& recipe = madeUp_.emplace_back(entryFor(catalog_, row));
  return {&recipe, &recipe.deployments.front(), std::move(row)};
}

Strings unknownFields(const Row& row, const Strings& declared) {
  static const Strings ofWorker = words(
      "num-worker tp pp ep dp-attn dcp-size pcp-size dwdp-size gpus-per-worker hardware "
      "additional-settings");
  std::set<std::string> unknown;
  const auto addFrom = [&](const Json& block, const Strings& known) {
    for (const auto& [key, value] : block.items()) {
      if (!contains(known, key) && !contains(declared, key)) unknown.insert(key);
    }
  };
  addFrom(row.json(), knownRowFields());
  for (const WorkerRole role : kPrefillAndDecode) addFrom(row.block(role), ofWorker);
  return {unknown.begin(), unknown.end()};
}

}  // namespace sweepd
