#include "recipes/matrix/evals.hpp"

#include <unordered_map>

#include "recipes/matrix/trim.hpp"

namespace sweepd {
namespace {

constexpr int64_t kLeastEvalConcurrency = 16;

struct Suite {
  std::string framework = "lm-eval";
  std::string name;
};

/// Places in a matrix.
using Picks = std::vector<size_t>;

std::optional<Suite> vendorSuite(const Row& row, Rules rules) {
  if (rules == Rules::August2026 || !row.isAgentic()) return std::nullopt;
  if (row.modelPrefix() == "kimik3") return Suite{"kimi-vendor", "kimi_tool_call_schema_full"};
  if (row.modelPrefix() == "minimaxm3") return Suite{"minimax-vendor", "minimax_m3_full"};
  return std::nullopt;
}

bool is8k1k(const MatrixRow& entry) {
  return entry.deployment->isl == 8192 && entry.deployment->osl == 1024;
}

std::string groupKey(const Json& fields, std::initializer_list<std::string_view> keys) {
  std::string key;
  for (const auto name : keys) {
    key += textOf(fields, name);
    key += '\0';
  }
  return key;
}

std::string deploymentKey(const Row& row) {
  return groupKey(row.json(), {"model", "runner", "framework", "precision"});
}

void markForEval(Row& row, const Suite& suite, Rules rules) {
  row.set("run-eval", true);
  if (rules == Rules::August2026) return;
  row.set("eval-framework", suite.framework);
  row.set("eval-suite", suite.name);
}

void markAtHighestConcurrency(Row& row, const Suite& suite, Rules rules) {
  markForEval(row, suite, rules);
  if (row.isMultinode()) row.set("eval-conc", row.highestConcurrency());
}

void unmark(Row& row) {
  row.set("run-eval", false);
  for (const auto* key : {"eval-framework", "eval-suite", "eval-conc", "eval-all-concs"}) {
    row.erase(key);
  }
}

void makeEvalOnly(Row& row) {
  row.set("eval-only", true);
  row.erase("require-power");
}

/// The first row with the highest concurrency of each group, with the groups in order of
/// appearance.
class HighestOfEachGroup {
 public:
  explicit HighestOfEachGroup(const Matrix& matrix) : matrix_(matrix) {}

  void offer(const std::string& group, size_t index) {
    const auto [place, isNew] = places_.try_emplace(group, picks_.size());
    if (isNew) picks_.push_back(index);
    size_t& highest = picks_[place->second];
    if (matrix_[index].row.highestConcurrency() > matrix_[highest].row.highestConcurrency()) {
      highest = index;
    }
  }

  [[nodiscard]] const Picks& picks() const { return picks_; }

 private:
  const Matrix& matrix_;
  std::unordered_map<std::string, size_t> places_;
  Picks picks_;
};

/// On one node, a group's median and highest concurrencies. On several, each topology's highest.
Picks pickFixedLength(const Matrix& matrix) {
  std::unordered_map<std::string, std::map<int64_t, Picks>> singleNode;
  HighestOfEachGroup multiNode(matrix);
  for (size_t i = 0; i < matrix.size(); ++i) {
    const Row& row = matrix[i].row;
    if (!is8k1k(matrix[i]) || row.highestConcurrency() < kLeastEvalConcurrency) continue;
    if (row.isMultinode()) {
      multiNode.offer(row.topologyKey(), i);
      continue;
    }
    const std::string group =
        deploymentKey(row) + groupKey(row.json(), {"spec-decoding", "dp-attn"});
    singleNode[group][row.highestConcurrency()].push_back(i);
  }

  Picks picks = multiNode.picks();
  for (const auto& [group, byConcurrency] : singleNode) {
    const auto median = std::next(byConcurrency.begin(), std::ssize(byConcurrency) / 2);
    append(picks, median->second);
    append(picks, byConcurrency.rbegin()->second);
  }
  return picks;
}

std::string agenticDeploymentKey(const MatrixRow& entry) {
  return deploymentKey(entry.row) + entry.engineEnvironment;
}

std::string singleNodeAgenticGroup(const MatrixRow& entry, Rules rules) {
  if (rules == Rules::August2026) return deploymentKey(entry.row);
  return groupKey(entry.row.json(), {"spec-decoding", "dp-attn", "image"}) +
         agenticDeploymentKey(entry);
}

Picks pickAgentic(const Matrix& matrix, Rules rules) {
  HighestOfEachGroup singleNode(matrix);
  HighestOfEachGroup multiNode(matrix);
  // The later rules also evaluate a deployment whose concurrencies are all too low.
  HighestOfEachGroup fallbacks(matrix);
  std::set<std::string> evaluatedDeployments;
  for (size_t i = 0; i < matrix.size(); ++i) {
    if (!matrix[i].deployment->isAgentic()) continue;
    const Row& row = matrix[i].row;
    if (!row.isMultinode()) {
      singleNode.offer(singleNodeAgenticGroup(matrix[i], rules), i);
      continue;
    }
    if (rules != Rules::August2026) fallbacks.offer(agenticDeploymentKey(matrix[i]), i);
    if (row.highestConcurrency() < kLeastEvalConcurrency) continue;
    multiNode.offer(row.topologyKey(), i);
    evaluatedDeployments.insert(agenticDeploymentKey(matrix[i]));
  }

  Picks picks = singleNode.picks();
  append(picks, multiNode.picks());
  for (const size_t i : fallbacks.picks()) {
    if (!evaluatedDeployments.contains(agenticDeploymentKey(matrix[i]))) picks.push_back(i);
  }
  return picks;
}

void markFixedLengthAndVendorEvals(Matrix& matrix, Rules rules) {
  for (auto& entry : matrix) {
    entry.row.set("run-eval", false);
    if (const auto suite = vendorSuite(entry.row, rules)) {
      markAtHighestConcurrency(entry.row, *suite, rules);
    }
  }
  for (const size_t i : pickFixedLength(matrix)) markAtHighestConcurrency(matrix[i].row, {}, rules);
}

void dropCollidingEvals(Matrix& matrix) {
  unmarkCollidingEvals(matrix);
  std::erase_if(matrix, [](const MatrixRow& entry) {
    return entry.row.isEval() && !entry.row.isMarkedForEval();
  });
}

void markAgenticEvals(Matrix& matrix, Rules rules) {
  for (const size_t i : pickAgentic(matrix, rules)) {
    if (!vendorSuite(matrix[i].row, rules)) {
      markAtHighestConcurrency(matrix[i].row, {}, rules);
      continue;
    }
    // The row has its vendor's suite, so lm-eval gets a row of its own.
    MatrixRow copy = matrix[i];
    markAtHighestConcurrency(copy.row, {}, rules);
    makeEvalOnly(copy.row);
    matrix.push_back(std::move(copy));
  }
  if (rules == Rules::August2026) return;
  dropCollidingEvals(matrix);
}

void addEvalConcurrencies(Row& row, const std::vector<int64_t>& more) {
  std::set<int64_t> all(more.begin(), more.end());
  for (const int64_t conc : row.concurrencies()) all.insert(conc);
  row.set("conc", all);
  if (row.isAgentic()) {
    row.set("eval-conc", *all.rbegin());
    return;
  }
  row.set("eval-all-concs", true);
  row.erase("eval-conc");
}

/// Multi-node rows of one topology become one row, with the concurrencies of all.
Matrix markAll(Matrix matrix, Rules rules) {
  Matrix marked;
  std::unordered_map<std::string, size_t> placeOfTopology;
  for (auto& entry : matrix) {
    const bool canBeEvaluated = entry.row.isAgentic() || is8k1k(entry);
    if (entry.row.isEval() || !canBeEvaluated) continue;
    if (const auto suite = vendorSuite(entry.row, rules)) {
      Row& vendor = marked.emplace_back(entry).row;
      markForEval(vendor, *suite, rules);
      if (vendor.isMultinode()) addEvalConcurrencies(vendor, {});
      if (rules == Rules::November2026) makeEvalOnly(vendor);
    }
    markForEval(entry.row, {}, rules);
    if (!entry.row.isMultinode()) {
      marked.push_back(std::move(entry));
      continue;
    }
    const auto concurrencies = entry.row.concurrencies();
    const auto [place, isNew] = placeOfTopology.try_emplace(entry.row.topologyKey(), marked.size());
    if (isNew) marked.push_back(std::move(entry));
    addEvalConcurrencies(marked[place->second].row, concurrencies);
  }
  if (rules != Rules::August2026) unmarkCollidingEvals(marked);
  return marked;
}

std::string publishedName(const Row& row) {
  std::string name =
      groupKey(row.json(), {"model", "model-prefix", "runner", "framework", "precision",
                            "spec-decoding", "eval-framework", "eval-suite", "isl", "osl"});
  if (row.isDisaggregated()) name += "disagg";
  for (const Json* shape :
       {&row.json(), &row.block(WorkerRole::Prefill), &row.block(WorkerRole::Decode)}) {
    name += groupKey(*shape, {"tp", "ep", "dp-attn", "num-worker"});
  }
  return name;
}

/// Published names, each with a concurrency.
using TakenNames = std::set<std::pair<std::string, int64_t>>;

void keepUntakenEvals(Row& row, TakenNames& taken) {
  if (!row.isMarkedForEval()) return;
  const std::string name = publishedName(row);
  auto concurrencies = row.evalConcurrencies();
  const size_t lost =
      std::erase_if(concurrencies, [&](int64_t conc) { return !taken.emplace(name, conc).second; });
  if (concurrencies.empty()) {
    unmark(row);
  } else if (lost > 0) {
    row.set("conc", concurrencies);
  }
}

/// Throughput at each topology's lowest concurrency, and then the usual evals as rows of their own.
Matrix smokeTest(const Matrix& marked, Rules rules) {
  Matrix throughput;
  Matrix evals;
  for (const auto& entry : marked) {
    if (!entry.row.isEval() || rules != Rules::November2026) {
      throughput.emplace_back(entry).row.set("run-eval", false);
    }
    if (!entry.row.isMarkedForEval()) continue;
    Row& eval = evals.emplace_back(entry).row;
    makeEvalOnly(eval);
    if (!eval.isMultinode()) continue;
    eval.set("conc", eval.evalConcurrencies());
    if (rules != Rules::November2026) eval.set("eval-all-concs", false);
  }
  Matrix matrix = trimToLowest(std::move(throughput), rules);
  append(matrix, trimToLowest(std::move(evals), rules));
  return matrix;
}

Matrix markEvals(Matrix matrix, EvalMode mode, Rules rules) {
  if (mode == EvalMode::None) return matrix;
  markFixedLengthAndVendorEvals(matrix, rules);
  if (mode != EvalMode::Default || rules != Rules::August2026) markAgenticEvals(matrix, rules);
  if (mode == EvalMode::All) return markAll(std::move(matrix), rules);
  return matrix;
}

}  // namespace

void unmarkCollidingEvals(Matrix& matrix) {
  TakenNames taken;
  // Rows without KV offloading take their names first.
  for (auto& entry : matrix) {
    if (!entry.deployment->offloadsKvToDram) keepUntakenEvals(entry.row, taken);
  }
  for (auto& entry : matrix) {
    if (entry.deployment->offloadsKvToDram) keepUntakenEvals(entry.row, taken);
  }
}

void keepMarkedEvals(Matrix& matrix) {
  std::erase_if(matrix, [](const MatrixRow& entry) { return !entry.row.isMarkedForEval(); });
}

Matrix selectEvals(Matrix matrix, EvalMode mode, Rules rules, Concurrencies concurrencies) {
  matrix = markEvals(std::move(matrix), mode, rules);
  if (mode == EvalMode::Smoke) return smokeTest(matrix, rules);
  if (concurrencies == Concurrencies::Lowest) {
    matrix = trimToLowest(std::move(matrix), rules);
    if (rules == Rules::November2026) dropCollidingEvals(matrix);
  }
  if (mode == EvalMode::None || mode == EvalMode::Default) return matrix;

  keepMarkedEvals(matrix);
  for (auto& entry : matrix) makeEvalOnly(entry.row);
  return matrix;
}

}  // namespace sweepd
