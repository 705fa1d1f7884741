#include "recipes/srt/fit.hpp"

#include "recipes/base/format.hpp"
#include "recipes/srt/speculation.hpp"

namespace sweepd {
namespace {

/// A value that a single-node variant must share with its point.
struct SharedSetting {
  std::string name;
  Json inRecipe;
  Json forPoint;

  /// A size in quotes is not that size.
  [[nodiscard]] bool agrees() const { return inRecipe == forPoint; }

  [[nodiscard]] std::string describe() const {
    const std::string wanted = textOf(forPoint);
    const std::string stated = textOf(inRecipe) == wanted ? dump(inRecipe) : textOf(inRecipe);
    return fmt::format("{} is `{}` in the recipe and {} for the point", name, stated,
                       wanted.empty() ? "empty" : "`" + wanted + "`");
  }
};

using SharedSettings = std::vector<SharedSetting>;

const Json& engineArguments(const Json& recipe) { return dig(recipe, {"roles", "agg", "args"}); }

Json argumentOr(const Json& args, const char* key, const Json& fallback) {
  return args.contains(key) ? args[key] : fallback;
}

/// Those that the recipe's client states.
SharedSettings workloadSettings(const Json& recipe, const Row& row) {
  const Json& env = dig(recipe, {"benchmark", "env"});
  SharedSettings settings;
  const auto addIfStated = [&](const char* name, const std::string& forPoint) {
    if (env.contains(name)) settings.push_back({name, textOf(env[name]), forPoint});
  };
  addIfStated("CONC", row.text("conc"));
  addIfStated("KV_OFFLOADING", row.text("kv-offloading"));
  if (!row.json().contains("gpus-per-worker")) {
    addIfStated("TOTAL_CPU_DRAM_GB", std::to_string(integerOf(row.json(), "total-cpu-dram-gb")));
  }
  return settings;
}

/// Null unless both are whole numbers.
Json product(const Json& a, const Json& b) {
  const bool areSizes = a.is_number_integer() && b.is_number_integer();
  return areSizes ? Json(a.get<double>() * b.get<double>()) : Json();
}

SharedSettings parallelismSettings(const Json& recipe, const WorkerShape& shape) {
  const Json& args = engineArguments(recipe);
  const std::string engine = engineTypeOf(recipe);
  const Json dataParallel = argumentOr(args, "data-parallel-size", 1);
  const SharedSetting attentionByFlag{"DP attention", isTrue(args, "enable-dp-attention"),
                                      shape.dpAttention};
  const SharedSetting attentionBySize{"DP attention", dataParallel != 1, shape.dpAttention};
  const SharedSetting experts{"enable-expert-parallel", isTrue(args, "enable-expert-parallel"),
                              shape.ep > 1};
  if (engine == "sglang") {
    return {{"tensor-parallel-size", field(args, "tensor-parallel-size"), shape.tp},
            {"data-parallel-size", dataParallel, shape.dpAttention ? shape.tp : 1},
            {"expert-parallel-size",
             argumentOr(args, "expert-parallel-size", argumentOr(args, "ep-size", 1)), shape.ep},
            attentionByFlag};
  }
  if (engine == "trtllm") {
    return {{"tensor_parallel_size", field(args, "tensor_parallel_size"), shape.tp},
            {"moe_expert_parallel_size", field(args, "moe_expert_parallel_size"), shape.ep},
            {"pipeline_parallel_size", argumentOr(args, "pipeline_parallel_size", 1), 1},
            {"DP attention", isTrue(args, "enable_attention_dp"), shape.dpAttention}};
  }
  if (engine == "vllm") {
    return {{"tensor times data parallel size",
             product(argumentOr(args, "tensor-parallel-size", 1), dataParallel), shape.tp},
            experts,
            attentionBySize};
  }
  if (engine == "tokenspeed") {
    return {{"attn-tp-size times data-parallel-size",
             product(field(args, "attn-tp-size"), field(args, "data-parallel-size")), shape.tp},
            {"ep-size", field(args, "ep-size"), shape.ep},
            {"pipeline-parallel-size", field(args, "pipeline-parallel-size"), 1},
            attentionBySize};
  }
  // ATOM takes its tensor parallelism from its GPUs, and spreads experts over all of them or none.
  return {experts,
          attentionByFlag,
          {"expert parallelism", shape.ep == 1 ? 1 : shape.tp, shape.ep},
          {"tensor parallelism", dig(recipe, {"roles", "agg", "gpus"}), shape.tp}};
}

/// `mtp` stands for every method that InferenceX allows on one node.
std::string speculationOf(const Json& recipe, Rules rules) {
  std::optional<Drafting> drafting;
  try {
    drafting = draftingOf(engineTypeOf(recipe), engineArguments(recipe));
  } catch (const InputError& error) {
    return error.problems().at(0).message;
  }
  if (!drafting) {
    return unlessEmpty(textOf(dig(recipe, {"benchmark", "env", "SPEC_DECODING"}))).value_or("none");
  }
  Strings allowed{"eagle", "eagle3", "nextn", "mtp", "dspark"};
  if (rules == Rules::November2026) allowed.emplace_back("dflash");
  return contains(allowed, drafting->method) ? "mtp" : drafting->method;
}

std::string decodeContextParallelism(const Json& recipe, Rules rules) {
  const std::string engine = engineTypeOf(recipe);
  const Json& args = engineArguments(recipe);
  const Json size = argumentOr(args, "decode-context-parallel-size", 1);
  if (engine == "vllm" || engine == "atom") return textOf(size);
  if (rules != Rules::November2026 || engine == "trtllm") return "1";
  return textOf(engine == "sglang" ? argumentOr(args, "dcp-size", size) : size);
}

/// Empty for a framework that cannot run on one node.
std::string engineOfFramework(const std::string& framework, Rules rules) {
  if (framework == "trt") return "trtllm";
  const bool isKnown = framework == "sglang" || framework == "vllm" || framework == "atom" ||
                       (framework == "tokenspeed" && rules == Rules::November2026);
  return isKnown ? framework : "";
}

std::optional<SharedSetting> firstDisagreement(const Json& recipe, const Row& row, Rules rules) {
  const WorkerShape shape = row.shape(WorkerRole::Aggregated);
  const Json& role = dig(recipe, {"roles", "agg"});
  const bool runsAgentic =
      textOf(dig(recipe, {"benchmark", "command"})).ends_with("srt_agentic.sh");

  SharedSettings settings = workloadSettings(recipe, row);
  settings.push_back({"engine", engineTypeOf(recipe), engineOfFramework(row.framework(), rules)});
  append(settings, parallelismSettings(recipe, shape));
  append(settings,
         {{"roles.agg.gpus", field(role, "gpus"), row.gpus()},
          {"roles.agg.nodes", field(role, "nodes"), 1},
          {"roles.agg.workers", field(role, "workers"), 1},
          {"the number of roles", field(recipe, "roles").size(), 1},
          {"speculation", speculationOf(recipe, rules), row.isSpeculative() ? "mtp" : "none"},
          {"benchmark.type",
           unlessEmpty(textOf(dig(recipe, {"benchmark", "type"}))).value_or("custom"), "custom"},
          {"use of srt_agentic.sh", runsAgentic, row.isAgentic()},
          {"pp times pcp-size", 1, shape.pp * shape.pcp},
          {"dcp-size", decodeContextParallelism(recipe, rules), std::to_string(shape.dcp)}});

  const auto found = std::ranges::find_if_not(settings, &SharedSetting::agrees);
  return found == settings.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

Variant onlyFittingVariant(std::vector<Variant> variants, const Row& row, Rules rules) {
  Strings fitting;
  Variant chosen;
  Strings reasons;
  // Variants for other concurrencies are expected, so they are named only when there is no other
  // reason.
  Strings otherConcurrencies;
  for (auto& variant : variants) {
    const auto disagreement =
        row.isMultinode() ? std::nullopt : firstDisagreement(variant.recipe, row, rules);
    if (!disagreement) {
      fitting.push_back(variant.name);
      chosen = std::move(variant);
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

}  // namespace sweepd
