#include "recipes/matrix/evals.hpp"

namespace sweepd {
namespace {

constexpr int64_t kLeastEvalConcurrency = 16;

struct Suite {
  std::string framework = "lm-eval";
  std::string name;
};

std::optional<Suite> vendorSuite(const Row& row, Rules rules) {
  if (rules != Rules::Latest || !row.deployment->agentic) return std::nullopt;
  if (row.recipe->modelPrefix == "kimik3") {
    return Suite{"kimi-vendor", "kimi_tool_call_schema_full"};
  }
  if (row.recipe->modelPrefix == "minimaxm3") return Suite{"minimax-vendor", "minimax_m3_full"};
  return std::nullopt;
}

bool is8k1k(const Row& row) { return row.deployment->isl == 8192 && row.deployment->osl == 1024; }

std::string groupKey(const Json& row, std::initializer_list<std::string_view> keys) {
  std::string key;
  for (const auto name : keys) key.append(textOf(row, name)).push_back('\0');
  return key;
}

std::string deploymentKey(const Json& row) {
  return groupKey(row, {"model", "runner", "framework", "precision"});
}

void mark(Json& row, const Suite& suite, Rules rules) {
  row["run-eval"] = true;
  if (rules != Rules::Latest) return;
  row["eval-framework"] = suite.framework;
  row["eval-suite"] = suite.name;
}

/// The first row with the highest concurrency of each group, with the groups in order of
/// appearance.
class Leaders {
 public:
  explicit Leaders(const Rows& rows) : rows_(rows) {}
  void offer(const std::string& group, size_t index) {
    const auto [place, isNew] = places_.try_emplace(group, leaders_.size());
    if (isNew) leaders_.push_back(index);
    size_t& leader = leaders_[place->second];
    if (highestConcurrency(rows_[index].fields) > highestConcurrency(rows_[leader].fields)) {
      leader = index;
    }
  }
  [[nodiscard]] const std::vector<size_t>& all() const { return leaders_; }

 private:
  const Rows& rows_;
  std::unordered_map<std::string, size_t> places_;
  std::vector<size_t> leaders_;
};

std::vector<size_t> pickFixedLength(const Rows& rows) {
  std::unordered_map<std::string, std::map<int64_t, std::vector<size_t>>> singles;
  Leaders multis(rows);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Json& row = rows[i].fields;
    if (!is8k1k(rows[i]) || highestConcurrency(row) < kLeastEvalConcurrency) continue;
    if (rows[i].recipe->multinode) {
      multis.offer(topologyKey(row), i);
    } else {
      singles[deploymentKey(row) + groupKey(row, {"spec-decoding", "dp-attn"})]
             [highestConcurrency(row)]
                 .push_back(i);
    }
  }
  std::vector<size_t> picks = multis.all();
  for (const auto& [group, ladder] : singles) {
    const auto median = std::next(ladder.begin(), static_cast<ptrdiff_t>(ladder.size() / 2));
    for (const auto* rung : {&median->second, &ladder.rbegin()->second}) {
      picks.insert(picks.end(), rung->begin(), rung->end());
    }
  }
  return picks;
}

std::vector<size_t> pickAgentic(const Rows& rows, Rules rules) {
  Leaders singles(rows);
  Leaders multis(rows);
  Leaders fallbacks(rows);
  std::set<std::string> covered;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Json& row = rows[i].fields;
    if (!rows[i].deployment->agentic) continue;
    const std::string deployment = deploymentKey(row);
    if (!rows[i].recipe->multinode) {
      singles.offer(
          deployment +
              (rules == Rules::Latest ? groupKey(row, {"spec-decoding", "dp-attn", "image"}) : ""),
          i);
      continue;
    }
    if (rules == Rules::Latest) fallbacks.offer(deployment, i);
    if (highestConcurrency(row) < kLeastEvalConcurrency) continue;
    multis.offer(topologyKey(row), i);
    covered.insert(deployment);
  }
  std::vector<size_t> picks = singles.all();
  picks.insert(picks.end(), multis.all().begin(), multis.all().end());
  std::ranges::copy_if(fallbacks.all(), std::back_inserter(picks),
                       [&](size_t i) { return !covered.contains(deploymentKey(rows[i].fields)); });
  return picks;
}

void markDefault(Rows& rows, bool withAgentic, Rules rules) {
  const auto pick = [rules](Row& row, const Suite& suite) {
    mark(row.fields, suite, rules);
    if (row.recipe->multinode) row.fields["eval-conc"] = highestConcurrency(row.fields);
  };
  for (auto& row : rows) {
    row.fields["run-eval"] = false;
    if (const auto suite = vendorSuite(row, rules)) pick(row, *suite);
  }
  for (const size_t i : pickFixedLength(rows)) pick(rows[i], {});
  if (!withAgentic) return;
  for (const size_t i : pickAgentic(rows, rules)) {
    if (!vendorSuite(rows[i], rules)) {
      pick(rows[i], {});
      continue;
    }
    Row beside = rows[i];
    pick(beside, {});
    beside.fields["eval-only"] = true;
    beside.fields.erase("require-power");
    rows.push_back(std::move(beside));
  }
  if (rules != Rules::Latest) return;
  unmarkCollidingEvals(rows);
  std::erase_if(
      rows, [](const Row& row) { return isEval(row.fields) && !isTrue(row.fields, "run-eval"); });
}

void addConcurrencies(Json& row, const std::vector<int64_t>& more) {
  std::set<int64_t> all(more.begin(), more.end());
  for (const int64_t conc : concurrencies(row)) all.insert(conc);
  row["conc"] = all;
  if (isAgentic(row)) {
    row["eval-conc"] = *all.rbegin();
  } else {
    row["eval-all-concs"] = true;
    row.erase("eval-conc");
  }
}

Rows markAll(Rows rows, Rules rules) {
  Rows marked;
  std::unordered_map<std::string, size_t> topologies;
  for (auto& row : rows) {
    if (isEval(row.fields) || !(row.deployment->agentic || is8k1k(row))) continue;
    if (const auto suite = vendorSuite(row, rules)) {
      Json& vendor = marked.emplace_back(row).fields;
      mark(vendor, *suite, rules);
      if (row.recipe->multinode) addConcurrencies(vendor, {});
    }
    mark(row.fields, {}, rules);
    if (!row.recipe->multinode) {
      marked.push_back(std::move(row));
      continue;
    }
    const auto concs = concurrencies(row.fields);
    const auto [place, isNew] = topologies.try_emplace(topologyKey(row.fields), marked.size());
    if (isNew) marked.push_back(std::move(row));
    addConcurrencies(marked[place->second].fields, concs);
  }
  if (rules == Rules::Latest) unmarkCollidingEvals(marked);
  return marked;
}

std::string publishedName(const Json& row) {
  std::string name = groupKey(row, {"model", "model-prefix", "runner", "framework", "precision",
                                    "spec-decoding", "eval-framework", "eval-suite", "isl", "osl"});
  name += isTrue(row, "disagg") ? "disagg" : "";
  for (const Json* shape : {&row, &field(row, "prefill"), &field(row, "decode")}) {
    name += groupKey(*shape, {"tp", "ep", "dp-attn", "num-worker"});
  }
  return name;
}

}  // namespace

void unmarkCollidingEvals(Rows& rows) {
  std::set<std::pair<std::string, int64_t>> taken;
  // Rows without KV offloading claim their names first.
  for (const bool offloading : {false, true}) {
    for (auto& row : rows) {
      if (!isTrue(row.fields, "run-eval") ||
          (row.deployment->kvOffloading == "dram") != offloading) {
        continue;
      }
      const std::string name = publishedName(row.fields);
      auto concs = evalConcurrencies(row.fields);
      const size_t lost =
          std::erase_if(concs, [&](int64_t conc) { return !taken.emplace(name, conc).second; });
      if (concs.empty()) {
        row.fields["run-eval"] = false;
        for (const auto* key : {"eval-framework", "eval-suite", "eval-conc", "eval-all-concs"}) {
          row.fields.erase(key);
        }
      } else if (lost > 0) {
        row.fields["conc"] = concs;
      }
    }
  }
}

Rows selectEvals(Rows rows, EvalMode mode, Rules rules) {
  if (mode == EvalMode::None) return rows;
  markDefault(rows, mode != EvalMode::Default || rules == Rules::Latest, rules);
  if (mode == EvalMode::Default) return rows;
  if (mode == EvalMode::All) rows = markAll(std::move(rows), rules);
  std::erase_if(rows, [](const Row& row) { return !isTrue(row.fields, "run-eval"); });
  for (auto& row : rows) {
    row.fields["eval-only"] = true;
    row.fields.erase("require-power");
  }
  return rows;
}

}  // namespace sweepd
