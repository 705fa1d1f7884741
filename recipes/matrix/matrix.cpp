#include "recipes/matrix/matrix.hpp"

#include <charconv>

#include "recipes/srt/srt.hpp"

namespace sweepd {
namespace {

constexpr int64_t kMaxDramMib = 2'861'022;
constexpr int64_t kAgenticSeconds = 3600;

bool admits(const Strings& filter, const std::string& value) {
  return filter.empty() || contains(filter, value);
}

std::vector<int64_t> doubling(int64_t start, int64_t end, int64_t step) {
  std::vector<int64_t> values{start};
  while (values.back() < end) {
    values.push_back(values.back() > end / step ? end : values.back() * step);
  }
  return values;
}

std::vector<int64_t> selectConcurrencies(const Recipe& recipe, const Deployment& deployment,
                                         const Selection& selection) {
  const int64_t least = selection.minConc.value_or(1);
  const int64_t most = selection.maxConc.value_or(INT64_MAX);
  const bool fixed = !deployment.agentic;
  if (fixed && (least <= 0 || most <= 0)) return {};
  if (fixed && !recipe.multinode && deployment.concList.empty() && !selection.keys) {
    if (deployment.concEnd < least) return {};
    return doubling(std::min(std::max(deployment.concStart, least), most),
                    std::min(deployment.concEnd, most), selection.stepSize);
  }
  auto values = deployment.concList.empty()
                    ? doubling(deployment.concStart, deployment.concEnd, selection.stepSize)
                    : deployment.concList;
  std::erase_if(values, [&](int64_t conc) {
    return conc < least || (!selection.conc.empty() && !contains(selection.conc, conc));
  });
  if (values.empty()) return {};
  std::erase_if(values, [&](int64_t conc) { return conc > most; });
  return values.empty() && fixed ? std::vector{most} : values;
}

Strings selectRunners(const Catalog& catalog, const Recipe& recipe, const Selection& selection) {
  const std::string& filter = selection.runnerNodeFilter;
  if (filter.empty()) return {recipe.runner};
  Strings names;
  if (selection.keys && recipe.runner.find(filter) != std::string::npos) {
    names.push_back(recipe.runner);
  }
  const auto label = catalog.runners().labels.find(recipe.runner);
  if (label == catalog.runners().labels.end()) return names;
  for (const auto& name : label->second) {
    if (name.find(filter) != std::string::npos && !(selection.keys && contains(names, name))) {
      names.push_back(name);
    }
  }
  return names;
}

/// InferenceX computes this in decimals; binary floating point would differ by one at exact
/// boundaries.
int64_t dramBudgetGb(const Catalog& catalog, const Recipe& recipe, const Deployment& deployment) {
  if (deployment.kvOffloading != "dram") return 0;
  const auto shape = catalog.runners().shapes.find(recipe.runner);
  if (shape == catalog.runners().shapes.end() || shape->second.dramMib == 0) {
    throw InputError(deployment.where,
                     recipe.key + ": runners.yaml gives no `available-cpu-dram-mib` for `" +
                         recipe.runner + "`");
  }
  const int64_t perNode = shape->second.gpus;
  const int64_t gpus = recipe.multinode ? workerGpus(deployment.prefill)
                                        : deployment.tp * deployment.pp * deployment.pcp;
  if (recipe.multinode ? std::max(gpus, perNode) % std::min(gpus, perNode) != 0 : gpus > perNode) {
    throw InputError(deployment.where, recipe.key + ": " + std::to_string(gpus) +
                                           " GPUs do not fit nodes of " + std::to_string(perNode) +
                                           " evenly");
  }
  std::array<char, 400> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), deployment.dramUtilization,
                                  std::chars_format::fixed)
                        .ptr;
  __extension__ using Wide = __int128;
  Wide share = digits[0] - '0';
  Wide scale = 1;
  for (const char* digit = &digits[2]; digit < std::min<const char*>(end, &digits[21]); ++digit) {
    share = share * 10 + (*digit - '0');
    scale *= 10;
  }
  const Wide bytes = Wide{std::min(shape->second.dramMib, kMaxDramMib)} << 20U;
  return static_cast<int64_t>(bytes * share * std::min(gpus, perNode) /
                              (scale * perNode * 1'000'000'000));
}

std::string workerTag(const Json& worker) {
  std::string tag = textOf(worker, "num-worker") + "x" + textOf(worker, "tp");
  if (integerOf(worker, "ep") != 1) tag += "ep" + textOf(worker, "ep");
  if (isTrue(worker, "dp-attn")) tag += "dpa";
  if (integerOf(worker, "dwdp-size") > 1) tag += "dwdp" + textOf(worker, "dwdp-size");
  return tag;
}

std::string experimentName(const Recipe& recipe, const Deployment& deployment, const Json& conc) {
  const std::string start = recipe.modelPrefix + "_";
  if (!deployment.agentic) return start + lengthsName(deployment.isl, deployment.osl);
  const std::string offload =
      deployment.kvOffloading == "none"
          ? ""
          : "_kvdram-" + textOf(dig(deployment.components, {"kv-offload-backend", "name"}));
  if (recipe.multinode) {
    return start + "p" + workerTag(deployment.prefill) + "_d" + workerTag(deployment.decode) +
           "_conc" + textOf(conc[0]) + offload;
  }
  return start + "tp" + std::to_string(deployment.tp) + "_conc" + textOf(conc) +
         (offload.empty() ? "_kvnone" : offload) +
         (deployment.specDecoding == "none" ? "" : "_spec-" + deployment.specDecoding);
}

/// A deployment that passed the filters, with what its rows share.
struct Ladder {
  const Recipe* recipe;
  const Deployment* deployment;
  std::vector<int64_t> concs;
  Strings runners;
  int64_t ep = 1;
  int64_t dramGb = 0;
};

Json rowFields(const Ladder& ladder, const std::string& runner, const Json& conc, Rules rules) {
  const Recipe& recipe = *ladder.recipe;
  const Deployment& deployment = *ladder.deployment;
  Json::object_t row;
  // Growing would copy every value, since the keys are const.
  row.reserve(28);
  const auto add = [&row](const char* key, Json value) { row.emplace_back(key, std::move(value)); };
  add("image", recipe.image);
  add("model", recipe.model);
  add("model-prefix", recipe.modelPrefix);
  add("precision", recipe.precision);
  add("framework", recipe.framework);
  add("runner", runner);
  if (!deployment.agentic) {
    add("isl", deployment.isl);
    add("osl", deployment.osl);
  }
  const auto addLoad = [&] {
    add("conc", conc);
    if (!deployment.agentic) add("max-model-len", deployment.isl + deployment.osl + 256);
  };
  if (recipe.multinode) {
    add("spec-decoding", deployment.specDecoding);
    add("prefill", deployment.prefill);
    add("decode", deployment.decode);
  } else {
    add("tp", deployment.tp);
    add("pp", deployment.pp);
    add("dcp-size", deployment.dcp);
    add("pcp-size", deployment.pcp);
    if (!deployment.agentic) addLoad();
    add("ep", ladder.ep);
    add("dp-attn", deployment.dpAttention);
    add("spec-decoding", deployment.specDecoding);
  }
  if (recipe.multinode || deployment.agentic) addLoad();
  if (rules == Rules::Latest) {
    for (const auto& [key, value] : deployment.laterKeys.items()) row[key] = value;
  }
  if (deployment.agentic) {
    add("kv-offloading", deployment.kvOffloading);
    add("total-cpu-dram-gb", ladder.dramGb);
    add("duration", kAgenticSeconds);
  }
  add("exp-name", experimentName(recipe, deployment, conc));
  if (recipe.multinode || !deployment.agentic) add("disagg", recipe.disagg);
  if (deployment.agentic) {
    add("scenario-type", "agentic-coding");
  } else {
    add("run-eval", false);
  }
  for (const auto& [key, value] : deployment.components.items()) row.emplace(key, Json(value));
  return row;
}

void appendRows(const Catalog& catalog, const Ladder& ladder, Rules rules, Rows& rows) {
  const auto append = [&](const std::string& runner, const Json& conc) {
    Row& row = rows.emplace_back(
        Row{ladder.recipe, ladder.deployment, rowFields(ladder, runner, conc, rules)});
    if (rules == Rules::Latest && ladder.recipe->multinode) {
      row.fields["node-count"] = nodeCount(catalog, row);
    }
  };
  if (!ladder.recipe->multinode) {
    for (const int64_t conc : ladder.concs) {
      for (const auto& runner : ladder.runners) append(runner, conc);
    }
    return;
  }
  for (const auto& runner : ladder.runners) {
    if (!ladder.deployment->agentic) {
      append(runner, ladder.concs);
      continue;
    }
    for (const int64_t conc : ladder.concs) append(runner, Json::array({conc}));
  }
}

std::vector<const Recipe*> selectRecipes(const Catalog& catalog, const Selection& selection) {
  if (selection.keys) return *selection.keys;
  std::vector<const Recipe*> recipes;
  for (const auto& recipe : catalog.recipes()) {
    const bool prefixed = selection.keyPrefixes.empty() ||
                          std::ranges::any_of(selection.keyPrefixes, [&](const auto& prefix) {
                            return recipe.key.starts_with(prefix);
                          });
    const bool sized =
        selection.singleNode == selection.multiNode || selection.multiNode == recipe.multinode;
    if (prefixed && sized && admits(selection.precisions, recipe.precision) &&
        admits(selection.frameworks, recipe.framework) &&
        admits(selection.runnerTypes, recipe.runner)) {
      recipes.push_back(&recipe);
    }
  }
  return recipes;
}

std::optional<Ladder> selectLadder(const Catalog& catalog, const Recipe& recipe,
                                   const Deployment& deployment, const Selection& selection) {
  if (!admits(selection.scenarios, deployment.agentic ? "agentic-coding" : "fixed-seq-len")) {
    return std::nullopt;
  }
  if (!deployment.agentic &&
      !admits(selection.lengths, lengthsName(deployment.isl, deployment.osl))) {
    return std::nullopt;
  }
  Ladder ladder{&recipe, &deployment, selectConcurrencies(recipe, deployment, selection),
                selectRunners(catalog, recipe, selection), deployment.ep};
  if (!deployment.agentic && !recipe.multinode) {
    if (deployment.tp > selection.maxTp.value_or(INT64_MAX) || selection.maxEp.value_or(1) <= 0) {
      return std::nullopt;
    }
    ladder.ep = std::min(ladder.ep, selection.maxEp.value_or(INT64_MAX));
  }
  if (ladder.runners.empty()) return std::nullopt;
  ladder.dramGb = dramBudgetGb(catalog, recipe, deployment);
  if (ladder.concs.empty()) return std::nullopt;
  return ladder;
}

void checkSelection(const Catalog& catalog, const Selection& selection, Problems& problems) {
  if (selection.stepSize <= 1) problems.error("--step-size must be greater than 1");
  if (selection.minConc && selection.maxConc && *selection.minConc > *selection.maxConc) {
    problems.error("--min-conc must not be above --max-conc");
  }
  Strings labels;
  for (const auto& [label, names] : catalog.runners().labels) labels.push_back(label);
  for (const auto& type : selection.runnerTypes) {
    if (!contains(labels, type)) {
      problems.error("runners.yaml has no label `" + type + "`" + suggestion(type, labels));
    }
  }
  problems.throwIfErrors();
}

}  // namespace

Rows expand(const Catalog& catalog, const Selection& selection, Rules rules) {
  Problems problems;
  checkSelection(catalog, selection, problems);
  std::vector<Ladder> ladders;
  size_t points = 0;
  for (const Recipe* recipe : selectRecipes(catalog, selection)) {
    for (const auto& deployment : recipe->deployments) {
      collectProblems(problems, [&] {
        if (auto ladder = selectLadder(catalog, *recipe, deployment, selection)) {
          points += ladder->concs.size() * ladder->runners.size();
          ladders.push_back(std::move(*ladder));
        }
      });
      if (points > kMaxRows) {
        throw InputError(deployment.where, "the plan passes the limit of " +
                                               std::to_string(kMaxRows) +
                                               " points; select fewer recipes");
      }
    }
  }
  Rows rows;
  rows.reserve(points);
  for (const auto& ladder : ladders) {
    collectProblems(problems, [&] { appendRows(catalog, ladder, rules, rows); });
  }
  problems.throwIfErrors();
  return rows;
}

void checkKeyPrefixes(const Catalog& catalog, const Strings& prefixes, Problems& problems) {
  for (const auto& prefix : prefixes) {
    if (!std::ranges::any_of(catalog.recipes(),
                             [&](const Recipe& recipe) { return recipe.modelPrefix == prefix; })) {
      continue;
    }
    std::set<std::string> others;
    for (const auto& recipe : catalog.recipes()) {
      if (!recipe.key.starts_with(prefix) || recipe.modelPrefix == prefix ||
          !others.insert(recipe.modelPrefix).second) {
        continue;
      }
      problems.warn(recipe.where, recipe.key,
                    "`--model-prefix " + prefix + "` matches keys, so it also catches the model `" +
                        recipe.modelPrefix + "`; write `--model-prefix " + prefix + "-`");
    }
  }
}

}  // namespace sweepd
