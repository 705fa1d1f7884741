#include "recipes/matrix/matrix.hpp"

#include "recipes/base/format.hpp"
#include "recipes/matrix/dram_budget.hpp"
#include "recipes/srt/node_count.hpp"
#include "recipes/srt/variant.hpp"

namespace sweepd {
namespace {

constexpr int64_t kAgenticSeconds = 3600;
/// What `max-model-len` allows beyond the input and output lengths.
constexpr int64_t kSpareTokens = 256;
constexpr size_t kUsualRowKeys = 28;

/// A deployment that passed the filters, with what its rows share.
struct SelectedDeployment {
  const Recipe* recipe = nullptr;
  const Deployment* deployment = nullptr;
  std::vector<int64_t> concurrencies;
  Strings runners;
  int64_t ep = 1;
  int64_t dramGb = 0;
};

/// A worker takes a part of one node, or whole nodes.
void checkStatedGpus(const Catalog& catalog, const Recipe& recipe, const Deployment& deployment) {
  const std::vector shapes = recipe.multinode ? std::vector{WorkerShape::of(deployment.prefill),
                                                            WorkerShape::of(deployment.decode)}
                                              : std::vector{deployment.shape};
  const bool mustFitOneNode = !recipe.multinode && deployment.offloadsKvToDram;
  for (const auto& shape : shapes) {
    const int64_t gpus = shape.gpusPerWorker();
    const int64_t perNode =
        catalog.runners().gpusPerNode(shape.hardware.value_or(recipe.runner)).value_or(gpus);
    if (gpus <= perNode || (gpus % perNode == 0 && !mustFitOneNode)) continue;
    throw InputError(deployment.where,
                     fmt::format("{}: `gpus-per-worker: {}` does not fit nodes of {} GPUs",
                                 recipe.key, gpus, perNode));
  }
}

std::optional<SelectedDeployment> selectDeployment(const Catalog& catalog, const Recipe& recipe,
                                                   const Deployment& deployment,
                                                   const Selection& selection) {
  if (!selectsDeployment(recipe, deployment, selection)) return std::nullopt;
  SelectedDeployment selected{.recipe = &recipe,
                              .deployment = &deployment,
                              .concurrencies = selectConcurrencies(recipe, deployment, selection),
                              .runners = selectRunners(catalog, recipe, selection),
                              .ep = selectExpertParallelism(recipe, deployment, selection)};
  if (selected.runners.empty()) return std::nullopt;
  if (recipe.statesGpus) {
    checkStatedGpus(catalog, recipe, deployment);
  } else {
    selected.dramGb = dramBudgetGb(catalog, recipe, deployment);
  }
  if (selected.concurrencies.empty()) return std::nullopt;
  return selected;
}

std::string workerTag(const Json& block) {
  const WorkerShape shape = WorkerShape::of(block);
  std::string tag = fmt::format("{}x{}", shape.workers, shape.tp);
  if (shape.ep != 1) tag += fmt::format("ep{}", shape.ep);
  if (shape.dpAttention) tag += "dpa";
  if (shape.dwdp > 1) tag += fmt::format("dwdp{}", shape.dwdp);
  return tag;
}

std::string experimentName(const Recipe& recipe, const Deployment& deployment, const Json& conc) {
  if (!deployment.isAgentic()) {
    return recipe.modelPrefix + "_" + lengthsName(deployment.isl, deployment.osl);
  }

  const std::string dram =
      "_kvdram-" + textOf(dig(deployment.components, {"kv-offload-backend", "name"}));
  if (recipe.multinode) {
    return fmt::format("{}_p{}_d{}_conc{}{}", recipe.modelPrefix, workerTag(deployment.prefill),
                       workerTag(deployment.decode), textOf(conc[0]),
                       deployment.offloadsKvToDram ? dram : "");
  }
  const std::string offloading = deployment.offloadsKvToDram ? dram : "_kvnone";
  const std::string speculation =
      deployment.specDecoding == "none" ? "" : "_spec-" + deployment.specDecoding;
  return fmt::format("{}_tp{}_conc{}{}{}", recipe.modelPrefix, deployment.shape.tp, textOf(conc),
                     offloading, speculation);
}

/// The keys come in the order in which InferenceX's generator prints them.
Row buildRow(const SelectedDeployment& selected, const std::string& runner, const Json& conc,
             Rules rules) {
  const Recipe& recipe = *selected.recipe;
  const Deployment& deployment = *selected.deployment;
  const bool isAgentic = deployment.isAgentic();
  Json::object_t fields;
  // Growing would copy every value, since the keys are const.
  fields.reserve(kUsualRowKeys);
  const auto add = [&fields](const char* key, Json value) {
    fields.emplace_back(key, std::move(value));
  };
  const auto addLoad = [&] {
    add("conc", conc);
    if (!isAgentic) add("max-model-len", deployment.isl + deployment.osl + kSpareTokens);
  };

  add("image", recipe.image);
  add("model", recipe.model);
  add("model-prefix", recipe.modelPrefix);
  add("precision", recipe.precision);
  add("framework", recipe.framework);
  add("runner", runner);
  if (!isAgentic) {
    add("isl", deployment.isl);
    add("osl", deployment.osl);
  }
  if (recipe.multinode) {
    add("spec-decoding", deployment.specDecoding);
    add("prefill", deployment.prefill);
    add("decode", deployment.decode);
    addLoad();
  } else {
    if (recipe.statesGpus) add("gpus-per-worker", deployment.shape.gpusPerWorker());
    add("tp", deployment.shape.tp);
    add("pp", deployment.shape.pp);
    add("dcp-size", deployment.shape.dcp);
    add("pcp-size", deployment.shape.pcp);
    if (!isAgentic) addLoad();
    add("ep", selected.ep);
    add("dp-attn", deployment.shape.dpAttention);
    add("spec-decoding", deployment.specDecoding);
    if (isAgentic) addLoad();
  }
  if (rules != Rules::August2026) {
    for (const auto& [key, value] : deployment.laterKeys.items()) fields[key] = value;
  }
  if (isAgentic) {
    add("kv-offloading", deployment.offloadsKvToDram ? "dram" : "none");
    if (!recipe.statesGpus) add("total-cpu-dram-gb", selected.dramGb);
    add("duration", kAgenticSeconds);
  }
  add("exp-name", experimentName(recipe, deployment, conc));
  if (recipe.multinode || !isAgentic) add("disagg", recipe.disagg);
  if (isAgentic) {
    add("scenario-type", nameOf(Scenario::Agentic));
  } else {
    add("run-eval", false);
  }
  for (const auto& [key, value] : deployment.components.items()) fields.emplace(key, Json(value));
  return Row(std::move(fields));
}

Row buildVideoRow(const SelectedDeployment& selected, const std::string& runner) {
  const Recipe& recipe = *selected.recipe;
  const Json& video = selected.deployment->video;
  const std::string spec = textOf(video, "spec");
  Json fields{{"image", recipe.image},
              {"model", recipe.model},
              {"model-prefix", recipe.modelPrefix},
              {"precision", recipe.precision},
              {"framework", recipe.framework},
              {"runner", runner}};
  fields.update(video);
  fields.update({{"conc-list", selected.concurrencies},
                 {"srt-recipe", field(selected.deployment->laterKeys, "srt-recipe")},
                 {"exp-name", fmt::format("{}_video_{}_{}_g{}", recipe.modelPrefix,
                                          spec.substr(0, spec.rfind('.')), textOf(video, "set"),
                                          textOf(video, "gpus"))},
                 {"scenario-type", nameOf(Scenario::Video)},
                 {"spec-decoding", "none"},
                 {"disagg", false},
                 {"dp-attn", false},
                 {"run-eval", false}});
  return Row(std::move(fields));
}

void appendRows(const Catalog& catalog, const SelectedDeployment& selected, Rules rules,
                Matrix& matrix) {
  if (selected.deployment->isVideo()) {
    for (const auto& runner : selected.runners) {
      matrix.push_back({selected.recipe, selected.deployment, buildVideoRow(selected, runner)});
    }
    return;
  }

  const bool multinode = selected.recipe->multinode;
  const auto add = [&](const std::string& runner, const Json& conc) {
    MatrixRow entry{selected.recipe, selected.deployment, buildRow(selected, runner, conc, rules)};
    if (multinode && rules != Rules::August2026) {
      entry.row.set("node-count", nodeCount(catalog, entry, rules));
    }
    matrix.push_back(std::move(entry));
  };

  if (!multinode) {
    for (const int64_t conc : selected.concurrencies) {
      for (const auto& runner : selected.runners) add(runner, conc);
    }
    return;
  }
  for (const auto& runner : selected.runners) {
    if (!selected.deployment->isAgentic()) {
      add(runner, selected.concurrencies);
      continue;
    }
    for (const int64_t conc : selected.concurrencies) add(runner, Json::array({conc}));
  }
}

/// A row of one node has one concurrency, so a long list can be split without changing the order.
void appendInPieces(SelectedDeployment selected, std::vector<SelectedDeployment>& deployments) {
  constexpr size_t kPieceSize = 500;
  if (selected.recipe->multinode || selected.deployment->isVideo()) {
    return deployments.push_back(std::move(selected));
  }
  const auto all = std::exchange(selected.concurrencies, {});
  for (size_t i = 0; i < all.size(); ++i) {
    if (i % kPieceSize == 0) deployments.push_back(selected);
    deployments.back().concurrencies.push_back(all[i]);
  }
}

}  // namespace

MatrixSink collectInto(Matrix& matrix) {
  return [&matrix](Matrix piece) { std::ranges::move(piece, std::back_inserter(matrix)); };
}

Matrix expand(const Catalog& catalog, const Selection& selection, Rules rules) {
  Matrix matrix;
  expand(catalog, selection, rules, collectInto(matrix));
  return matrix;
}

void expand(const Catalog& catalog, const Selection& selection, Rules rules,
            const MatrixSink& sink) {
  checkSelection(catalog, selection, rules);
  Problems problems;

  // The points are counted first, so that a plan past the limit is refused before it is built.
  std::vector<SelectedDeployment> deployments;
  size_t points = 0;
  for (const Recipe* recipe : selectRecipes(catalog, selection, rules)) {
    for (const auto& deployment : recipe->deployments) {
      std::optional<SelectedDeployment> selected;
      collectProblems(
          problems, [&] { selected = selectDeployment(catalog, *recipe, deployment, selection); });
      if (!selected) continue;
      points += selected->concurrencies.size() * selected->runners.size();
      if (points > kMaxRows) {
        throw InputError(
            deployment.where,
            fmt::format("the plan passes the limit of {} points; select fewer recipes", kMaxRows));
      }
      appendInPieces(std::move(*selected), deployments);
    }
  }

  for (const auto& selected : deployments) {
    Matrix piece;
    collectProblems(problems, [&] {
      appendRows(catalog, selected, rules, piece);
      checkReferences(catalog, piece.back(), rules);
    });
    if (problems.errors() == 0) sink(std::move(piece));
  }
  problems.throwIfErrors();
}

}  // namespace sweepd
