#include "recipes/srt/speculation.hpp"

#include "recipes/base/problems.hpp"

namespace sweepd {
namespace {

Drafting draftingOfSglang(const Json& args) {
  const std::string method = lowercase(textOf(args, "speculative-algorithm"));
  const std::string alias = lowercase(textOf(args, "speculative-algo"));
  if (!method.empty() && !alias.empty() && method != alias) {
    throw InputError("`speculative-algorithm` and `speculative-algo` disagree");
  }
  Drafting drafting{
      .method = method.empty() ? alias : method,
      .length = integerOf(args, "speculative-num-steps"),
      .draftModel = textOf(args, "speculative-draft-model-path"),
      .verifier = isTrue(args, "speculative-use-block-verification") ? "block" : "standard"};
  if (drafting.method == "dspark") {
    drafting.length = integerOf(args, "speculative-dspark-block-size");
  }
  if (drafting.method == "dflash") {
    drafting.length = integerOf(args, "speculative-num-draft-tokens", 1) - 1;
  }
  return drafting;
}

Drafting draftingOfVllm(const Json& args) {
  const Json config = vllmSpeculation(args);
  if (config.empty()) return {};
  const std::string verifier =
      unlessEmpty(textOf(config, "rejection_sample_method")).value_or("standard");
  static const Environment usualNames{{"fp8_e4m3", "fp8"}, {"bfloat16", "bf16"}, {"auto", ""}};
  const std::string cacheType = lowercase(textOf(config, "kv_cache_dtype"));
  return {.method = unlessEmpty(textOf(config, "method")).value_or("unnamed"),
          .length = integerOf(config, "num_speculative_tokens"),
          .draftModel = textOf(config, "model"),
          .sampling = textOf(config, "draft_sample_method"),
          .verifier = verifier == "synthetic" ? "block" : verifier,
          .cacheType = usualNames.contains(cacheType) ? usualNames.at(cacheType) : cacheType,
          .verifiesAdaptively = isTrue(config, "enable_adaptive_verification")};
}

Drafting draftingOfAny(const std::string& engine, const Json& args) {
  if (engine == "vllm") return draftingOfVllm(args);
  if (engine == "atom") {
    return {.method = lowercase(textOf(args, "method")),
            .length = integerOf(args, "num-speculative-tokens"),
            .draftModel = textOf(args, "draft-model"),
            .sampling = lowercase(textOf(args, "method")) == "dspark" ? "probabilistic" : ""};
  }
  if (engine == "trtllm") {
    const Json& config = field(args, "speculative_config");
    return {
        .method = lowercase(textOf(config, "decoding_type")),
        .length = integerOf(config, "max_draft_len", integerOf(config, "num_nextn_predict_layers")),
        .draftModel = textOf(config, "speculative_model"),
        .verifier = isTrue(config, "use_relaxed_acceptance_for_thinking") ? "relaxed" : "standard"};
  }
  if (engine == "tilert") {
    return {.method = isTrue(args, "with-mtp") ? "mtp" : "", .length = integerOf(args, "num-mtp")};
  }
  return draftingOfSglang(args);
}

}  // namespace

std::string engineTypeOf(const Json& owner) {
  const Json& engine = field(owner, "engine");
  return engine.is_object() ? textOf(engine, "type") : textOf(engine);
}

Json vllmSpeculation(const Json& args) {
  const Json& written = field(args, "speculative-config");
  if (written.is_null()) return Json::object();
  Json config = written.is_string() ? Json::parse(textOf(written), nullptr, false) : written;
  if (!config.is_object()) {
    throw InputError("`speculative-config` must be a mapping, or the JSON text of one");
  }
  return config;
}

std::optional<Drafting> draftingOf(const std::string& engine, const Json& args) {
  Drafting drafting = draftingOfAny(engine, args);
  return drafting.method.empty() ? std::nullopt : std::optional(std::move(drafting));
}

}  // namespace sweepd
