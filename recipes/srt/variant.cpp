#include "recipes/srt/variant.hpp"

#include "recipes/base/format.hpp"
#include "recipes/hash/sha256.hpp"
#include "recipes/srt/bundle.hpp"
#include "recipes/srt/reference.hpp"

namespace sweepd {
namespace {

/// A value that a single-node variant must share with its point.
struct SharedSetting {
  std::string name;
  Json inRecipe;
  Json forPoint;

  [[nodiscard]] bool agrees() const { return textOf(inRecipe) == textOf(forPoint); }

  [[nodiscard]] std::string describe() const {
    const std::string wanted = textOf(forPoint);
    return fmt::format("{} is `{}` in the recipe and {} for the point", name, textOf(inRecipe),
                       wanted.empty() ? "empty" : "`" + wanted + "`");
  }
};

using SharedSettings = std::vector<SharedSetting>;

std::string engineOf(const Json& recipe) {
  const Json& engine = field(recipe, "engine");
  return engine.is_object() ? textOf(engine, "type") : textOf(engine);
}

const Json& engineArguments(const Json& recipe) { return dig(recipe, {"roles", "agg", "args"}); }

bool speculates(const Json& recipe) {
  const Json& args = engineArguments(recipe);
  for (const auto* key :
       {"speculative-config", "speculative-algorithm", "speculative-algo", "speculative_config"}) {
    if (!field(args, key).empty()) return true;
  }
  return engineOf(recipe) == "atom" && !textOf(args, "method").empty();
}

/// Those that the recipe's client states.
SharedSettings workloadSettings(const Json& recipe, const Row& row) {
  const Json& env = dig(recipe, {"benchmark", "env"});
  SharedSettings settings;
  const auto addIfStated = [&](const char* name, const Json& forPoint) {
    if (env.contains(name)) settings.push_back({name, env[name], forPoint});
  };
  addIfStated("CONC", row.text("conc"));
  addIfStated("KV_OFFLOADING", row.text("kv-offloading"));
  addIfStated("TOTAL_CPU_DRAM_GB", integerOf(row.json(), "total-cpu-dram-gb"));
  return settings;
}

SharedSettings parallelismSettings(const Json& recipe, const WorkerShape& shape) {
  const Json& args = engineArguments(recipe);
  const std::string engine = engineOf(recipe);
  const int64_t dataParallel = integerOf(args, "data-parallel-size", 1);
  if (engine == "sglang") {
    const int64_t expertParallel =
        integerOf(args, "expert-parallel-size", integerOf(args, "ep-size", 1));
    return {{"tensor-parallel-size", field(args, "tensor-parallel-size"), shape.tp},
            {"data-parallel-size", dataParallel, shape.dpAttention ? shape.tp : 1},
            {"expert-parallel-size", expertParallel, shape.ep},
            {"DP attention", isTrue(args, "enable-dp-attention"), shape.dpAttention}};
  }
  if (engine == "trtllm") {
    return {{"tensor_parallel_size", field(args, "tensor_parallel_size"), shape.tp},
            {"moe_expert_parallel_size", field(args, "moe_expert_parallel_size"), shape.ep},
            {"DP attention", isTrue(args, "enable_attention_dp"), shape.dpAttention}};
  }
  const SharedSetting experts{"enable-expert-parallel", isTrue(args, "enable-expert-parallel"),
                              shape.ep > 1};
  if (engine == "vllm") {
    const int64_t gpus = integerOf(args, "tensor-parallel-size", 1) * dataParallel;
    return {{"tensor times data parallel size", gpus, shape.tp},
            experts,
            {"DP attention", dataParallel > 1, shape.dpAttention}};
  }
  return {experts, {"DP attention", isTrue(args, "enable-dp-attention"), shape.dpAttention}};
}

Json speculationOf(const Json& recipe) {
  if (speculates(recipe)) return "mtp";
  const Json& env = dig(recipe, {"benchmark", "env"});
  return env.contains("SPEC_DECODING") ? env["SPEC_DECODING"] : Json("none");
}

int64_t decodeContextParallelism(const Json& recipe) {
  const std::string engine = engineOf(recipe);
  if (engine != "vllm" && engine != "atom") return 1;
  return integerOf(engineArguments(recipe), "decode-context-parallel-size", 1);
}

std::optional<SharedSetting> firstDisagreement(const Json& recipe, const Row& row) {
  const WorkerShape shape = row.shape(WorkerRole::Aggregated);
  const Json& role = dig(recipe, {"roles", "agg"});
  const bool runsAgentic =
      textOf(dig(recipe, {"benchmark", "command"})).ends_with("srt_agentic.sh");

  SharedSettings settings = workloadSettings(recipe, row);
  settings.push_back(
      {"engine", engineOf(recipe), row.framework() == "trt" ? "trtllm" : row.framework()});
  append(settings, parallelismSettings(recipe, shape));
  append(settings, {{"roles.agg.gpus", field(role, "gpus"), row.gpus()},
                    {"roles.agg.nodes", field(role, "nodes"), 1},
                    {"roles.agg.workers", field(role, "workers"), 1},
                    {"the number of roles", field(recipe, "roles").size(), 1},
                    {"speculation", speculationOf(recipe), row.isSpeculative() ? "mtp" : "none"},
                    {"use of srt_agentic.sh", runsAgentic, row.isAgentic()},
                    {"pp times pcp-size", 1, shape.pp * shape.pcp},
                    {"dcp-size", decodeContextParallelism(recipe), shape.dcp}});

  const auto found = std::ranges::find_if_not(settings, &SharedSetting::agrees);
  return found == settings.end() ? std::nullopt : std::optional(*found);
}

Json onlyFittingVariant(std::vector<Variant> variants, const Row& row) {
  Strings fitting;
  Json chosen;
  Strings reasons;
  // Variants for other concurrencies are expected, so they are named only when there is no other
  // reason.
  Strings otherConcurrencies;
  for (auto& variant : variants) {
    const auto disagreement =
        row.isMultinode() ? std::nullopt : firstDisagreement(variant.recipe, row);
    if (!disagreement) {
      fitting.push_back(variant.name);
      chosen = std::move(variant.recipe);
      continue;
    }
    const std::string prefix = variant.name.empty() ? "" : variant.name + ": ";
    Strings& list = disagreement->name == "CONC" ? otherConcurrencies : reasons;
    list.push_back(prefix + disagreement->describe());
  }

  if (fitting.size() == 1) return chosen;
  if (!fitting.empty()) {
    throw InputError(fmt::format("exactly one variant must fit concurrency {}, but these do: {}",
                                 row.text("conc"), join(fitting, ", ")));
  }
  if (reasons.empty()) reasons = otherConcurrencies;
  throw InputError(
      fmt::format("no variant fits concurrency {}: {}", row.text("conc"), join(reasons, "; ")));
}

Json withRowValues(Json recipe, const Row& row) {
  const Json model{
      {"path", "hf:" + row.model()}, {"container", row.image()}, {"precision", row.precision()}};
  recipe["model"] = mergeRecipes(field(recipe, "model"), model, NullMeans::Value);
  if (dig(recipe, {"identity", "model"}).is_object()) {
    recipe["identity"]["model"]["repo"] = row.model();
  }
  if (dig(recipe, {"identity", "container"}).is_object()) {
    recipe["identity"]["container"]["image"] = replaceAll(row.image(), "#", "/");
  }

  const bool usesChatTemplate = speculates(recipe);
  Json& env = recipe["benchmark"]["env"];
  if (env.is_null()) env = Json::object();
  if (!row.isAgentic()) env.update({{"ISL", row.text("isl")}, {"OSL", row.text("osl")}});
  if (row.isMultinode()) return recipe;
  env["MODEL"] = row.model();
  if (!row.isAgentic()) {
    env.update({{"RANDOM_RANGE_RATIO", "0.8"}, {"USE_CHAT_TEMPLATE", textOf(usesChatTemplate)}});
  }
  return recipe;
}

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

}  // namespace

std::optional<Json> fittingVariant(const Catalog& catalog, const MatrixRow& entry,
                                   Problems& problems) {
  const auto reference = RecipeReference::parse(entry.row.text("srt-recipe"));
  if (!reference) return std::nullopt;
  const bool isFragment = entry.recipe->fragments;
  return blamingRow(entry, reference, [&]() -> std::optional<Json> {
    const auto file = catalog.document(reference->path, problems);
    if (!file && isFragment) throw InputError("the file is not in the repository");
    if (!file) return std::nullopt;
    if (!isFragment) {
      return onlyFittingVariant(selectVariants(*file, reference->selector), entry.row);
    }
    const Json whole = overSharedBlocks(catalog, entry, *file, problems);
    return withRowValues(onlyFittingVariant(selectVariants(whole, reference->selector), entry.row),
                         entry.row);
  });
}

std::string recipeFingerprint(const Catalog& catalog, const MatrixRow& entry, Rules rules) {
  const std::string row = canonical(entry.row.json(), {"conc", "exp-name", "recipe-fingerprint"});
  if (rules != Rules::Latest || !entry.recipe->fragments) return sha256(row);

  Problems problems;
  Json recipe = fittingVariant(catalog, entry, problems).value_or(Json());
  problems.throwIfErrors();
  recipe.erase("name");
  recipe["benchmark"].erase("concurrencies");
  for (const auto* name : {"CONC", "CONC_LIST"}) recipe["benchmark"]["env"].erase(name);
  if (dig(recipe, {"telemetry", "dcgm_exporter"}).is_object()) {
    recipe["telemetry"]["dcgm_exporter"].erase("port");
  }
  return sha256(R"({"recipe":[)" + canonical(recipe) + R"(],"row":)" + row + "}");
}

}  // namespace sweepd
